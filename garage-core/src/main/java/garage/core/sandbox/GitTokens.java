package garage.core.sandbox;

/** Mints short-lived tokens for repositories. */
public interface GitTokens {
    /** @throws garage.core.GarageException saying why there is none */
    String tokenFor(String cloneUrl);
}
