package garage.core.model;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.store.SecretParts;
import garage.core.store.Vault;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A namespace's profiles, over the default namespace's. Thread-safe. */
public final class Profiles {
    static final int MAX = 200;

    private static final Vault.Key<Stored> KEY = new Vault.Key<>("model_profiles", Stored.class, SecretParts.NONE);
    private static final Stored NONE = new Stored(List.of(), null, true);

    /**
     * @param profiles the oldest first
     * @param explicitActivation null in records of earlier versions, in which the oldest profile is active by default
     */
    record Stored(
            List<Profile> profiles,
            @Nullable String activeId,
            @Nullable Boolean explicitActivation) {
        Stored {
            if (explicitActivation == null && activeId == null && !profiles.isEmpty()) {
                activeId = profiles.getFirst().id();
            }
            explicitActivation = true;
        }
    }

    private final Providers providers;
    private final Models models;
    private final Vault vault;
    private final @Nullable Supplier<Profiles> inherited;

    Profiles(Providers providers, Models models, Vault vault, @Nullable Supplier<Profiles> inherited) {
        this.providers = providers;
        this.models = models;
        this.vault = vault;
        this.inherited = inherited;
    }

    /** The active one, then its own, then those inherited. */
    public List<Profile> list() {
        var all = new LinkedHashMap<String, Profile>();
        Stream.concat(Stream.ofNullable(active()), visible())
                .forEach(profile -> all.putIfAbsent(profile.id(), profile));
        return List.copyOf(all.values());
    }

    /**
     * Returns the profile that this namespace or else the default namespace has activated. Without one, returns null if the
     * environment has a model, and otherwise the oldest profile, if any.
     */
    public @Nullable Profile active() {
        var activated = findActivated();
        return activated != null || models.hasDefaultModel() ? activated : findOldest();
    }

    private @Nullable Profile findActivated() {
        String activeId = stored().activeId();
        var profile = activeId == null ? null : follow(activeId);
        return profile != null || inherited == null ? profile : inherited.get().findActivated();
    }

    /** Prefers the default namespace's, so that storing a profile here does not change the result. */
    private @Nullable Profile findOldest() {
        var oldest = inherited == null ? null : inherited.get().findOldest();
        return oldest != null ? find(oldest.id()) : visible().findFirst().orElse(null);
    }

    /** Replaces one of the same id. Without {@code activate}, it becomes active only if there is no other model. */
    public synchronized Profile put(Profile.Draft draft) {
        var profile = draft.profile();
        var engines = models.engines();
        if (profile.engine() != null
                && !(profile.engine().matches("[a-z][a-z0-9-]*") && engines.contains(profile.engine()))) {
            throw GarageException.invalid(
                    engines.isEmpty()
                            ? "`engine` cannot be set: this server has none"
                            : engines.stream()
                                    .sorted()
                                    .collect(Collectors.joining(", ", "`engine` must be one of ", "")));
        }
        for (String id : profile.fallback()) {
            if (id.equals(profile.id()) || find(id) == null) {
                throw GarageException.invalid(
                        "`fallback` must name other profiles, and " + Text.head(id, 300) + " is not one");
            }
        }
        var before = find(profile.id());
        boolean isOnlyModel = active() == null && !models.hasDefaultModel();
        replace(
                profile.id(),
                checked(
                        before == null
                                ? profile
                                : profile.with(profile.fallback(), before.formerIds(), before.lastUsedAt())));
        return isOnlyModel || Boolean.TRUE.equals(draft.activate())
                ? activate(profile.id())
                : get(profile.id(), NOT_FOUND);
    }

    public synchronized Profile activate(String id) {
        get(id, NOT_FOUND);
        var now = Instant.ofEpochMilli(System.currentTimeMillis());
        vault.put(
                KEY,
                new Stored(
                        stored().profiles().stream()
                                .map(profile -> profile.id().equals(id)
                                        ? profile.with(profile.fallback(), profile.formerIds(), now)
                                        : profile)
                                .toList(),
                        id,
                        true));
        return get(id, NOT_FOUND);
    }

    /** An inherited profile stays, and the namespace gets a changed copy. */
    public synchronized Profile setReasoning(String id, Reasoning reasoning) {
        var changed = checked(get(id, NOT_FOUND).thinking(reasoning));
        replace(id, changed);
        return get(changed.id(), NOT_FOUND);
    }

    public synchronized void delete(String id) {
        get(id, NOT_FOUND);
        if (stored().profiles().stream().noneMatch(profile -> profile.id().equals(id))) {
            throw new GarageException(FORBIDDEN, "The profile " + id + " belongs to the default namespace");
        }
        deleteIf(profile -> profile.id().equals(id));
    }

    synchronized void deleteIf(Predicate<Profile> doomed) {
        var stored = stored();
        var gone = stored.profiles().stream().filter(doomed).map(Profile::id).collect(Collectors.toSet());
        save(
                stored.profiles().stream().filter(doomed.negate()).toList(),
                stored.activeId(),
                id -> gone.contains(id) ? null : id);
    }

    Profile get(String id, ErrorCode otherwise) {
        var profile = find(id);
        if (profile == null) {
            throw new GarageException(otherwise, "There is no profile " + Text.head(id, 300));
        }
        return profile;
    }

    /** The profile of this id, or the one that it has become. */
    @Nullable
    Profile follow(String id) {
        var profile = find(id);
        return profile != null
                ? profile
                : visible()
                        .filter(other -> other.formerIds().contains(id))
                        .findFirst()
                        .orElse(null);
    }

    private @Nullable Profile find(String id) {
        return visible().filter(profile -> profile.id().equals(id)).findFirst().orElse(null);
    }

    private Stream<Profile> visible() {
        return Stream.concat(
                stored().profiles().stream(),
                inherited == null ? Stream.empty() : inherited.get().visible());
    }

    private Profile checked(Profile profile) {
        var connection = providers.connection(profile.providerId());
        if (connection == null) {
            throw GarageException.invalid("`providerId` must name a known or stored provider");
        }
        var format = connection.format(profile.adapter(), profile.model());
        if (!WireFormat.of(format).expresses(profile.reasoning())) {
            throw GarageException.invalid("The " + Json.name(format) + " format has no such kind of `reasoning`");
        }
        var namesake = find(profile.id());
        if (namesake != null
                && !(namesake.model().equals(profile.model())
                        && namesake.providerId().equals(profile.providerId()))) {
            throw new GarageException(CONFLICT, "The id " + profile.id() + " is taken by a profile of another model");
        }
        return profile;
    }

    /** Puts it in the old one's place, and points whatever named the old one at it. */
    private void replace(String oldId, Profile profile) {
        var active = findActivated();
        var all = new LinkedHashMap<String, Profile>();
        for (var other : stored().profiles()) {
            all.put(other.id().equals(oldId) ? profile.id() : other.id(), other);
        }
        all.put(profile.id(), profile);
        if (all.size() > MAX) {
            throw new GarageException(LIMIT_EXCEEDED, "A namespace may store at most " + MAX + " profiles");
        }
        save(
                List.copyOf(all.values()),
                active != null && active.id().equals(oldId) ? oldId : stored().activeId(),
                id -> id.equals(oldId) ? profile.id() : id);
    }

    /** @param renamed what each reference to a profile becomes; null drops it */
    private void save(List<Profile> profiles, @Nullable String activeId, Function<String, @Nullable String> renamed) {
        var updated = profiles.stream()
                .map(profile -> profile.with(
                        profile.fallback().stream()
                                .<String>flatMap(id -> Stream.ofNullable(renamed.apply(id)))
                                .filter(id -> !id.equals(profile.id()))
                                .distinct()
                                .toList(),
                        profile.formerIds(),
                        profile.lastUsedAt()))
                .toList();
        vault.put(KEY, new Stored(updated, activeId == null ? null : renamed.apply(activeId), true));
    }

    private Stored stored() {
        return vault.get(KEY).orElse(NONE);
    }
}
