package garage.core.sandbox;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Redactor;
import garage.core.Secret;
import garage.core.SecretDetector;
import garage.core.net.Network;
import garage.core.store.SecretParts;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a workspace's sandboxes are given. Stored encrypted.
 *
 * @param tokenRepos clone URLs for which a command may have a git token
 * @param alias a second path for the workspace: the one that its snapshot was built at
 * @param secrets values that the set-up used and may have written to files. They are masked in output
 */
public record Envelope(
        Network network,
        Map<String, Secret> env,
        List<String> tokenRepos,
        @Nullable String alias,
        boolean readOnly,
        @Nullable List<Secret> secrets) {
    public static final Envelope DEFAULT = new Envelope(Network.PUBLIC, Map.of(), List.of(), null);

    public Envelope {
        secrets = Json.orNone(secrets).stream().distinct().toList();
    }

    public Envelope(Network network, Map<String, String> env, List<String> tokenRepos, @Nullable String alias) {
        this(network, env, tokenRepos, alias, false);
    }

    public Envelope(
            Network network,
            Map<String, String> env,
            List<String> tokenRepos,
            @Nullable String alias,
            boolean readOnly) {
        this(network, Secret.wrapValues(env), tokenRepos, alias, readOnly, null);
    }

    /** With this network, and no git tokens. */
    public Envelope confined(Network to, boolean nowReadOnly) {
        return new Envelope(to, env, List.of(), alias, nowReadOnly, secrets);
    }

    /** For a template's steps, which get its set-up network and not its {@code env}. */
    public Envelope forSetup(Network setupNetwork) {
        return new Envelope(setupNetwork, Map.of(), tokenRepos, null, false, secrets);
    }

    public Envelope withAlias(@Nullable String newAlias) {
        return new Envelope(network, env, tokenRepos, newAlias, readOnly, secrets);
    }

    public Envelope withoutSecrets() {
        return new Envelope(network, env, tokenRepos, alias, readOnly, null);
    }

    public Envelope withSecrets(Collection<Secret> added) {
        return new Envelope(
                network,
                env,
                tokenRepos,
                alias,
                readOnly,
                Stream.concat(Json.orNone(secrets).stream(), added.stream()).toList());
    }

    /** After a further template has run in the workspace. The network is what both allow. */
    public Envelope with(Envelope later) {
        var merged = new TreeMap<>(env);
        merged.putAll(later.env);
        return new Envelope(
                        network.intersect(later.network),
                        merged,
                        Stream.concat(tokenRepos.stream(), later.tokenRepos.stream())
                                .distinct()
                                .toList(),
                        alias != null ? alias : later.alias,
                        readOnly || later.readOnly,
                        secrets)
                .withSecrets(Json.orNone(later.secrets));
    }

    /** Adds {@code secrets}, and the {@code env} values that are recognizably secret. */
    public Redactor addSecretsTo(Redactor redactor) {
        Json.orNone(secrets).forEach(redactor::add);
        env.forEach((name, value) ->
                SecretDetector.findInVariable(name, value.reveal()).forEach(redactor::add));
        return redactor;
    }

    /** Refuses if a value of {@code env} was lost with the master key, and names the variables. */
    public void requireNoLostEnv() {
        var lostNames = env.entrySet().stream()
                .filter(variable -> !SecretParts.isWhole(variable.getValue()))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
        if (!lostNames.isEmpty()) {
            throw new GarageException(
                    ErrorCode.WORKSPACE_ERROR,
                    "The workspace's `env` values were lost with master.key: " + String.join(", ", lostNames));
        }
    }

    Map<String, String> usableEnv() {
        requireNoLostEnv();
        return Secret.revealValues(env);
    }
}
