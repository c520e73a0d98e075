package garage.server.doctor;

import static java.util.stream.Collectors.joining;

import garage.auth.Namespace;
import garage.auth.Namespaces;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.sandbox.SandboxSettings;
import garage.core.session.Outcome;
import garage.core.session.Sessions;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import garage.core.store.MasterKey;
import garage.core.store.Vault;
import garage.server.backup.LostSecrets;
import garage.tasks.delegation.Repos;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Reads every database through, and looks at what is kept in those that are sound. */
record StoreChecks(DataDirectory data, Clock clock, Consumer<Finding> report) {
    private static final String RESTORE = "Stop the server, and restore a backup.";

    /** @param readable is given each namespace whose stored settings can be read, the default one first */
    void run(SandboxSettings sandbox, BiConsumer<Namespace, Vault> readable) {
        var sound = new ArrayList<Namespace>();
        var namespaces = new ArrayList<Namespace>();
        attempt("databases", "control.db", RESTORE, () -> {
            verify(data.control());
            namespaces.addAll(new Namespaces(data.control(), clock).list());
        });
        if (sandbox.mode() == SandboxSettings.Mode.NONE && namespaces.size() > 1) {
            report.accept(Finding.fail(
                    "sandbox",
                    "There are namespaces, so the server does not start with the sandbox off",
                    "Turn the sandbox on."));
        }
        var stored = namespaces.stream()
                .filter(namespace -> data.hasDatabase(namespace.id()))
                .toList();
        var endings = new TreeMap<String, Integer>();
        for (var namespace : stored) {
            attempt("databases", "namespaces/" + namespace.id() + "/garage.db", RESTORE, () -> {
                var database = data.database(namespace.id());
                verify(database);
                countEndings(database, endings);
                database.rest();
                sound.add(namespace);
            });
        }
        if (!namespaces.isEmpty() && sound.size() == stored.size()) {
            report.accept(Finding.ok("databases", (stored.size() + 1) + " read through, and sound"));
        }
        if (!namespaces.isEmpty()) {
            secrets(sound, readable);
            report.accept(lastDay(endings));
        }
    }

    private void secrets(List<Namespace> namespaces, BiConsumer<Namespace, Vault> readable) {
        var cipher = new Cipher(data);
        String cure = "Put back the master.key that belongs to this data directory.";
        boolean all = attempt("secrets", "The server's own", cure, () -> openVault(data.control(), cipher));
        for (var namespace : namespaces) {
            var database = data.database(namespace.id());
            all &= attempt("secrets", namespace.id(), cure, () -> {
                var vault = openVault(database, cipher);
                repos(namespace, vault);
                readable.accept(namespace, vault);
                requireNone(LostSecrets.inNamespace(namespace.id(), database, cipher));
            });
            database.rest();
        }
        if (all) {
            report.accept(Finding.ok(
                    "secrets", hasMasterKey() ? "The stored secrets open with master.key" : "None are stored yet"));
        }
    }

    private Vault openVault(Database database, Cipher cipher) {
        var vault = new Vault(database, cipher);
        requireNone(vault.lostSecrets());
        return vault;
    }

    private void requireNone(List<?> lost) {
        if (!lost.isEmpty()) {
            throw GarageException.invalid("master.key " + (hasMasterKey() ? "does not open them all" : "is missing")
                    + "; `garage secrets` lists what is lost");
        }
    }

    /** Those at a URL are not contacted. */
    private void repos(Namespace namespace, Vault vault) {
        for (var repo : Repos.storedIn(vault)) {
            if (repo.path() != null
                    && Stream.of(".git", "HEAD").noneMatch(mark -> Files.isReadable(Path.of(repo.path(), mark)))) {
                report.accept(Finding.warn(
                        "repos",
                        namespace.id() + " has " + repo.name() + ", but no repository can be read at " + repo.path(),
                        "Register it again, or remove it."));
            }
        }
    }

    private void countEndings(Database database, Map<String, Integer> endings) {
        long since = clock.instant().minus(Duration.ofDays(1)).toEpochMilli();
        for (var summary : Sessions.summaries(database)) {
            var ending = summary.lastEnding();
            if (ending != null && summary.lastActivity() >= since) {
                endings.merge(
                        ending.outcome() == Outcome.ERROR && ending.failure() != null
                                ? Json.name(ending.failure().kind()) + " error"
                                : Json.name(ending.outcome()),
                        1,
                        Integer::sum);
            }
        }
    }

    private static Finding lastDay(Map<String, Integer> endings) {
        if (endings.isEmpty()) {
            return Finding.ok("last day", "No session ended a turn");
        }
        String detail = endings.entrySet().stream()
                .map(each -> each.getValue() + " " + each.getKey())
                .collect(joining(", ", "Sessions, by how their last turn ended: ", ""));
        int lead = endings.entrySet().stream()
                .mapToInt(each -> each.getKey().endsWith("error") ? each.getValue() : -each.getValue())
                .sum();
        return lead > 0
                ? Finding.warn("last day", detail, "Most failed. Try garage doctor --providers.")
                : Finding.ok("last day", detail);
    }

    private boolean hasMasterKey() {
        return Files.exists(data.root().resolve(MasterKey.FILE));
    }

    private static void verify(Database database) {
        String verdict = database.read(sql -> sql.one("PRAGMA quick_check(1)", row -> row.getString(1)))
                .orElse("");
        if (!verdict.equals("ok")) {
            throw GarageException.invalid("It is damaged: " + verdict.replace('\n', ' '));
        }
    }

    private boolean attempt(String check, String subject, String cure, Runnable work) {
        try {
            work.run();
            return true;
        } catch (RuntimeException e) {
            report.accept(Finding.fail(check, subject + ": " + e.getMessage(), cure));
            return false;
        }
    }
}
