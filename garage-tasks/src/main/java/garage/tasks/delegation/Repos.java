package garage.tasks.delegation;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.stream.Collectors.joining;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.store.SecretParts;
import garage.core.store.Vault;
import garage.templates.provision.Provisioner;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A namespace's registered repositories. Thread-safe. */
public final class Repos {
    private static final Vault.Key<Registered> KEY =
            new Vault.Key<>("repos", Registered.class, SecretParts.at("repos.*.params.*"));
    private static final int MAX_REPOS = 1000;

    record Registered(List<Repo> repos) {}

    private final Vault vault;
    private final Provisioner provisioner;

    public Repos(Vault vault, Provisioner provisioner) {
        this.vault = vault;
        this.provisioner = provisioner;
    }

    /** By name. */
    public List<Repo> list() {
        return storedIn(vault);
    }

    public static List<Repo> storedIn(Vault vault) {
        return vault.get(KEY).map(Registered::repos).orElse(List.of());
    }

    public Repo get(String name, ErrorCode otherwise) {
        return list().stream()
                .filter(repo -> repo.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new GarageException(
                        otherwise,
                        "There is no such `repo`. "
                                + (list().isEmpty()
                                        ? "An admin can register one with POST /repos"
                                        : "The choices are: "
                                                + list().stream()
                                                        .map(Repo::name)
                                                        .collect(joining(", ")))));
    }

    /** Replaces one of the same name. Refuses one that cannot be read. */
    public void put(Repo repo) throws InterruptedException {
        resolve(repo, null);
        synchronized (this) {
            if (others(repo.name()).count() >= MAX_REPOS) {
                throw new GarageException(LIMIT_EXCEEDED, "A namespace may have " + MAX_REPOS + " repos");
            }
            vault.put(
                    KEY,
                    new Registered(Stream.concat(others(repo.name()), Stream.of(repo))
                            .sorted(Comparator.comparing(Repo::name))
                            .toList()));
        }
    }

    public synchronized void delete(String name) {
        get(name, NOT_FOUND);
        vault.put(KEY, new Registered(others(name).toList()));
    }

    /** The commit that the ref, or else the repo's default base, names now. */
    String resolve(Repo repo, @Nullable String ref) throws InterruptedException {
        SecretParts.requireWhole(repo, "The repo " + repo.name());
        try {
            String commit = provisioner.resolve(repo.location(), ref != null ? ref : repo.defaultBase(), repo.minted());
            if (commit.matches("0+")) {
                throw GarageException.invalid("it has no commits");
            }
            return commit;
        } catch (GarageException e) {
            // Where the repository is, is the admin's to know.
            throw GarageException.invalid((ref == null ? "" : "`base_ref`: ")
                    + e.getMessage().replaceFirst("^Could not read \\S+:", "Cannot use " + repo.name() + ":"));
        }
    }

    private Stream<Repo> others(String name) {
        return list().stream().filter(repo -> !repo.name().equals(name));
    }
}
