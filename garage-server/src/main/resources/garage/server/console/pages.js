import { agent, agents } from "./pages/agents.js";
import { audit } from "./pages/audit.js";
import { automation, automations } from "./pages/automations.js";
import { job, jobs } from "./pages/jobs.js";
import { keys } from "./pages/keys.js";
import { models } from "./pages/models.js";
import { namespace, namespaces } from "./pages/namespaces.js";
import { newTask } from "./pages/new-task.js";
import { overview } from "./pages/overview.js";
import { project, projects } from "./pages/projects.js";
import { reference } from "./pages/reference.js";
import { repos } from "./pages/repos.js";
import { room, rooms } from "./pages/rooms.js";
import { session } from "./pages/session.js";
import { sessions } from "./pages/sessions.js";
import { task } from "./pages/task.js";
import { tasks } from "./pages/tasks.js";
import { template, templates } from "./pages/templates.js";
import { usage } from "./pages/usage.js";

/**
 * Every page. The router, the sidebar, the palette and the shortcuts all read this list.
 * @type {Page[]}
 */
// prettier-ignore
export const PAGES = [
  { path: "", title: "Overview", render: overview, nav: { group: "", icon: "home", key: "o" } },
  { path: "sessions", title: "Sessions", render: sessions, nav: { group: "", icon: "chat", key: "s" } },
  { path: "sessions/:id", title: "Session", render: session },
  { path: "tasks", title: "Tasks", render: tasks, nav: { group: "", icon: "task", key: "t" } },
  { path: "tasks/new", title: "New task", render: newTask, scope: "run" },
  { path: "tasks/:id", title: "Task", render: task },
  { path: "projects", title: "Projects", render: projects, nav: { group: "", icon: "folder", key: "p" } },
  { path: "projects/:id", title: "Project", render: project },
  { path: "agents", title: "Agents", render: agents, nav: { group: "Crew", icon: "person", key: "g" } },
  { path: "agents/:id", title: "Agent", render: agent },
  { path: "rooms", title: "Rooms", render: rooms, nav: { group: "Crew", icon: "people", key: "c" } },
  { path: "rooms/:id", title: "Room", render: room },
  { path: "automations", title: "Automations", render: automations, nav: { group: "Crew", icon: "clock", key: "w" } },
  { path: "automations/:id", title: "Automation", render: automation },
  { path: "jobs", title: "Jobs", render: jobs, nav: { group: "Crew", icon: "flag", key: "j" } },
  { path: "jobs/:id", title: "Job", render: job },
  { path: "templates", title: "Templates", render: templates, nav: { group: "Set up", icon: "layers", key: "e" } },
  { path: "templates/:id", title: "Template", render: template },
  { path: "models", title: "Models", render: models, nav: { group: "Set up", icon: "chip", key: "m" } },
  { path: "repos", title: "Repositories", render: repos, nav: { group: "Set up", icon: "branch", key: "r" } },
  { path: "usage", title: "Usage", render: usage, nav: { group: "Manage", icon: "chart", key: "u" } },
  { path: "audit", title: "Audit log", render: audit, nav: { group: "Manage", icon: "shield", key: "l" } },
  { path: "namespaces", title: "Namespaces", render: namespaces, scope: "admin",
    nav: { group: "Manage", icon: "grid", key: "n" } },
  { path: "namespaces/:id", title: "Namespace", render: namespace, scope: "admin" },
  { path: "keys", title: "Keys", render: keys, scope: "admin", nav: { group: "Manage", icon: "key", key: "k" } },
  { path: "api", title: "API reference", render: reference, nav: { group: "Manage", icon: "code", key: "a" } },
];
