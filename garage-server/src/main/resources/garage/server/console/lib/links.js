/**
 * The address of a page: `href("sessions", id)`.
 * @param {string[]} parts
 */
export const href = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

/**
 * Where a session is best seen: as its task, agent, room or project, if it has one.
 * @param {{ id: string, task_type?: string, workspace_id?: string }} session
 */
export function sessionHref({ id, task_type, workspace_id }) {
  const owner = task_type ? "task" : ownerOf(id);
  if (owner === "seat") {
    return workspace_id ? `${href("projects", workspace_id)}?tab=Conversation` : href("sessions", id);
  }
  return href(`${owner ?? "session"}s`, id);
}

/**
 * What a session is for, going by an id that the server has made.
 * @param {string} id
 */
export const ownerOf = (id) => /^(agent|room|seat|task)_[0-9a-f]{20}$/.exec(id)?.[1];

/** @param {string[]} parts */
export const go = (...parts) => location.assign(href(...parts));

/**
 * Keeps a page's filter in the address, without a new visit.
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {string} value
 */
export function remember(query, name, value) {
  if (value) {
    query.set(name, value);
  } else {
    query.delete(name);
  }
  history.replaceState(null, "", location.hash.split("?")[0] + (query.size ? `?${query}` : ""));
}
