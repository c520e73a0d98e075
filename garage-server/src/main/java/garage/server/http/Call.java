package garage.server.http;

import static garage.core.ErrorCode.TOO_LARGE;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.auth.Authenticator;
import garage.auth.Principal;
import garage.core.ErrorCode;
import garage.core.FairQueue;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.JsonFields;
import garage.core.JsonInput;
import garage.core.Page;
import garage.core.resource.CpuLimiter;
import garage.core.resource.MemoryAccount;
import garage.core.session.Session;
import garage.core.store.DiskReserve;
import garage.core.store.Receipts;
import garage.server.tenant.Tenant;
import garage.server.tenant.Tenants;
import io.javalin.http.Context;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.SequenceInputStream;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** A request that has passed the edge, and the means to answer it. */
final class Call {
    static final int MAX_BODY_BYTES = 64 * 1024;
    static final int MAX_MESSAGE_BYTES = 32 << 20;

    private static final Pattern BAD_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");

    /** What the log may say of a request. */
    record Seen(
            @Nullable String target,
            @Nullable String namespace,
            @Nullable String keyId,
            @Nullable ErrorCode refusal) {}

    private final Context context;
    private final Authenticator authenticator;
    private final Tenants tenants;
    private @Nullable String credential;
    private @Nullable String made;
    private @Nullable ErrorCode refusal;
    private @Nullable Principal principal;
    private @Nullable Boolean serverUser;
    private String digest = "";
    private @Nullable Tenant tenant;
    private FairQueue.@Nullable Permit connectionPermit;
    private final Auditor auditor;

    Call(Context context, Authenticator authenticator, Tenants tenants, Auditor auditor) {
        this.auditor = auditor;
        this.context = context;
        this.authenticator = authenticator;
        this.tenants = tenants;
    }

    /** The first step at the edge. It refuses a query that cannot be read. */
    void readCredential() {
        String header = context.header("Authorization");
        credential = header != null && header.regionMatches(true, 0, "Bearer ", 0, 7)
                ? header.substring(7).strip()
                : query("api_key");
    }

    Context context() {
        return context;
    }

    Principal principal() {
        if (principal == null) {
            principal = principalNow();
        }
        return principal;
    }

    /** Checks the credential afresh, for a stream that may outlive it. Safe after the request has ended. */
    Principal principalNow() {
        return authenticator.authenticate(credential, this::isServerUser);
    }

    /** The first call must come during the request, as {@link #principal} does. */
    boolean isServerUser() {
        if (serverUser == null) {
            serverUser = PeerUser.isServerUser(context);
        }
        return serverUser;
    }

    /** The first call counts the request against the namespace's rate. */
    Tenant tenant() {
        if (tenant == null) {
            String header = context.header("X-Glorp-Namespace");
            tenant = tenants.get(principal().namespaceFor(header == null || header.isEmpty() ? query("ns") : header));
            CpuLimiter.setNamespace(tenant.namespace().id());
            tenant.allowance().admitRequest();
            if (!DiskReserve.isAllowed()) { // Abort and delete must work at every limit.
                connectionPermit = tenant.allowance().acquireConnection();
            }
        }
        return requireNonNull(tenant);
    }

    /** Undoes what {@link #tenant} did for the duration of the request. */
    void releaseNamespace() {
        CpuLimiter.setNamespace(null);
        if (connectionPermit != null) {
            connectionPermit.close();
        }
    }

    /** Names what the request has created, for the audit log. */
    void made(String id) {
        made = id;
        auditor.made(id);
    }

    Seen seen() {

        return new Seen(
                made != null || refusal != null ? made : context.pathParamMap().get("id"),
                tenant == null ? null : tenant.namespace().id(),
                principal == null ? null : principal.keyId(),
                refusal);
    }

    /** Writes the request's entry, if it is to have one and has none yet. Every reply does so first. */
    void audit(@Nullable GarageException refusal) {
        this.refusal = refusal == null ? null : refusal.code();
        auditor.finish(principal, tenant, principal == null ? context.ip() : "", refusal);
    }

    /** For a command that comes over this request's socket. */
    void auditCommand(String name, String target, @Nullable GarageException refusal) {
        new Auditor(tenants, "SOCKET " + name, target, false).finish(principal, tenant, "", refusal);
    }

    /** That of the caller's namespace, or the server's own if the request has not been bound to one. */
    MemoryAccount getMemoryAccount() {
        if (tenant != null) {
            return tenant.allowance().getMemoryAccount();
        }
        return principal == null
                ? tenants.getServerMemoryAccount()
                : tenant().allowance().getMemoryAccount();
    }

    void requireResumed() {
        tenants.getPause().requireResumed();
    }

    Session session() {
        return tenant().sessions().get(path("id"));
    }

    String path(String name) {
        try {
            return context.pathParam(name);
        } catch (IllegalArgumentException e) {
            throw GarageException.invalid("The path is not valid percent-encoding");
        }
    }

    /** Null if absent or empty. */
    @Nullable
    String query(String name) {
        String whole = context.queryString();
        if (whole != null && BAD_ESCAPE.matcher(whole).find()) { // Javalin would drop that parameter unremarked.
            throw GarageException.invalid("The query is not valid percent-encoding");
        }
        String value = whole == null ? null : context.queryParam(name);
        return value == null || value.isEmpty() ? null : value;
    }

    boolean flag(String name) {
        return switch (requireNonNullElse(query(name), "false").toLowerCase(Locale.ROOT)) {
            case "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw GarageException.invalid("`" + name + "` must be true or false");
        };
    }

    /** Null if absent. */
    <E extends Enum<E>> @Nullable E choice(String name, Class<E> type) {
        String text = query(name);
        var names = Stream.of(type.getEnumConstants()).map(Json::name).toList();
        if (text != null && !names.contains(text)) {
            throw GarageException.invalid("`" + name + "` must be one of " + String.join(", ", names));
        }
        return text == null ? null : type.getEnumConstants()[names.indexOf(text)];
    }

    long number(String name, long byDefault, long least, long most) {
        String text = query(name);
        return text == null ? byDefault : number(name, text, least, most);
    }

    static long number(String name, String text, long least, long most) {
        if (!text.matches("\\d{1,18}") || Long.parseLong(text) < least || Long.parseLong(text) > most) {
            throw GarageException.invalid("`" + name + "` must be a whole number from " + least + " to " + most);
        }
        return Long.parseLong(text);
    }

    /** How long to hold a poll. No longer than ten minutes, since a client that has gone is not noticed until then. */
    Duration pollPatience() {
        return Duration.ofMillis(Math.min(number("wait_ms", 0, 0, Long.MAX_VALUE), 600_000));
    }

    Page page() {
        return new Page((int) number("limit", Integer.MAX_VALUE, 1, Integer.MAX_VALUE), query("before"));
    }

    /** Reads a JSON body, and refuses a field that {@code type} does not have. */
    <T> T body(Class<T> type) throws IOException {
        return body(type, MAX_BODY_BYTES);
    }

    <T> T body(Class<T> type, int maxBytes) throws IOException {
        return readResource(type, type, maxBytes);
    }

    /** As {@link #body}, but also accepts the fields of {@code viewType}, which a GET of the resource returns. */
    <T> T readResource(Class<T> type, Class<?> viewType) throws IOException {
        return readResource(type, viewType, MAX_BODY_BYTES);
    }

    <T> T readResource(Class<T> type, Class<?> viewType, int maxBytes) throws IOException {
        return read(maxBytes, bytes -> {
            var json = (ObjectNode) JsonInput.object(bytes);
            digest = context.header("Idempotency-Key") == null ? "" : Ids.sha256(route(context) + "\n" + json);
            if (!viewType.equals(type)) {
                JsonFields.convertViewFields(json, type, viewType);
            }
            return JsonInput.bindExactly(json, type);
        });
    }

    /** For an operation that takes no fields. */
    void requireNoFields() throws IOException {
        JsonInput.requireKnownFields(read(MAX_BODY_BYTES, JsonInput::objectOrEmpty), "", List.of());
    }

    <T> T read(int maxBytes, Function<byte[], T> parse) throws IOException {
        long stated = context.req().getContentLengthLong();
        if (stated > maxBytes) {
            throw tooLarge(maxBytes);
        }
        int most = stated >= 0 ? (int) stated : maxBytes + 1;
        // A body of unstated length is taken to be of the largest size only once it has proved not to be small.
        byte[] start = context.req().getInputStream().readNBytes(Math.min(most, MAX_BODY_BYTES));
        boolean whole = start.length == stated || start.length < MAX_BODY_BYTES;
        try (var _ = whole ? null : reserveForBody(most)) {
            byte[] bytes = whole
                    ? start
                    : new SequenceInputStream(
                                    new ByteArrayInputStream(start),
                                    context.req().getInputStream())
                            .readNBytes(most);
            if (bytes.length > maxBytes) {
                throw tooLarge(maxBytes);
            }
            return CpuLimiter.computeIfLarge(bytes.length, () -> parse.apply(bytes));
        }
    }

    /** A client that is still sending would see a refusal as a broken connection, so the body is discarded first. */
    private MemoryAccount.Reservation reserveForBody(int byteCount) throws IOException {
        try {
            return getMemoryAccount().reserveForRequest(byteCount);
        } catch (GarageException refusal) {
            long _ = context.req().getInputStream().skip(byteCount);
            throw refusal;
        }
    }

    private static GarageException tooLarge(int maxBytes) {
        return new GarageException(TOO_LARGE, "The body may have at most " + maxBytes + " bytes");
    }

    /** The request's idempotency key, if it has one. To be called after the body has been read. */
    Receipts.@Nullable Claim claim() {
        String key = context.header("Idempotency-Key");
        if (key == null) {
            return null;
        }
        if (key.isEmpty() || key.length() > 255) {
            throw GarageException.invalid("`Idempotency-Key` must have 1 to 255 characters");
        }
        return new Receipts.Claim(key, digest);
    }

    void reply(Object json) throws IOException {
        reply(200, json);
    }

    void reply(int status, Object json) throws IOException {
        audit(null);
        JsonReplyWriter.writeReply(context, status, json, this::getMemoryAccount);
    }

    /** For a request that a signature let in, and not a key. */
    void signedBy(String sender, Tenant owner) {
        principal = new Principal(sender, null, List.of(), owner.namespace().id(), true);
        tenant = owner;
    }

    void replyAfter(Runnable change) {
        change.run();
        replyNothing();
    }

    void replyNothing() {
        audit(null);
        context.status(204).res().setContentType(null);
    }

    /** The request's path, less the optional prefix and a slash at the end. */
    static String route(Context context) {
        return context.path()
                .replaceFirst("^" + HttpServer.PREFIX + "(?=/|$)", "")
                .replaceFirst("/$", "");
    }

    static void send(Context context, int status, String type, byte[] bytes) throws IOException {
        var response = context.res();
        response.setStatus(status);
        response.setContentType(type);
        response.setContentLength(bytes.length);
        response.getOutputStream().write(bytes);
    }
}
