package garage.auth;

/** What a key may do. Each scope includes those before it. */
public enum Scope {
    READ,
    RUN,
    ADMIN
}
