package garage.templates.provision;

import java.nio.file.Path;

/** A repository at one commit. */
public sealed interface Checkout {
    /** The same for two checkouts with the same files, such as two uploads of one commit. */
    default String getIdentity() {
        return switch (this) {
            case Repository repository -> "repository " + repository.commit() + " " + repository.url();
            case Bundle bundle -> "bundle " + bundle.commit();
        };
    }

    /** One that an admin named. */
    record Repository(String url, String commit, boolean minted) implements Checkout {}

    /** One that a tenant uploaded. It is unpacked inside the sandbox. */
    record Bundle(Path file, String commit) implements Checkout {}
}
