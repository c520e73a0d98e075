package garage.server.http;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.UNAUTHORIZED;
import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import garage.auth.Scope;
import garage.core.ErrorCode;
import garage.core.FairQueue;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.permission.Answer;
import garage.core.resource.CpuLimiter;
import garage.core.resource.MemoryAccount;
import garage.core.session.Command;
import garage.core.session.Frame;
import garage.core.session.Session;
import garage.core.session.Subscription;
import io.javalin.websocket.WsConfig;
import io.javalin.websocket.WsContext;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import org.eclipse.jetty.websocket.api.Callback;
import org.eclipse.jetty.websocket.api.StatusCode;
import org.jspecify.annotations.Nullable;

/** The event stream over a WebSocket, which also carries commands the other way. */
final class SocketStream implements EventStream.Transport {
    /** Room for one image. */
    static final int MAX_FRAME_BYTES = 8 << 20;

    private static final String ATTRIBUTE = SocketStream.class.getName();

    /** Commands are not acknowledged, so without this one that was refused would just be lost. */
    record Refused(String type, ErrorCode error, String message) {}

    private final Call call;
    private final Session session;
    private final EventStream stream;
    private final MemoryAccount.Reservation partialMessageMemory;
    private volatile org.eclipse.jetty.websocket.api.@Nullable Session socket;
    private volatile @Nullable Subscription subscription;
    private volatile FairQueue.@Nullable Permit connectionPermit;

    private SocketStream(Call call) {
        this.call = call;
        session = call.session();
        stream = EventStream.ofSession(call);
        partialMessageMemory = call.getMemoryAccount().createTransientReservation();
    }

    /** Runs before the upgrade. */
    static void prepare(Call call) {
        call.context().attribute(ATTRIBUTE, new SocketStream(call));
    }

    static void configure(WsConfig config) {
        config.onConnect(context -> of(context).open(context));
        config.onMessage(context -> of(context).obey(context.message()));
        config.onClose(context -> of(context).unsubscribe());
        config.onError(context -> of(context).unsubscribe());
    }

    @Override
    public void send(String frame, long cursor, boolean more) throws IOException {
        await(Callback.Completable.with(sent -> requireNonNull(socket).sendText(frame, sent)));
    }

    @Override
    public void ping() throws IOException {
        await(Callback.Completable.with(sent -> requireNonNull(socket).sendPing(ByteBuffer.allocate(0), sent)));
    }

    private static SocketStream of(WsContext context) {
        return requireNonNull(context.attribute(ATTRIBUTE));
    }

    private void open(WsContext context) {
        socket = context.session;
        SocketMessageLimiter.install(context.session, partialMessageMemory);
        try {
            connectionPermit = call.tenant().allowance().acquireConnection();
            context.session.setMaxTextMessageSize(
                    call.principalNow().has(Scope.RUN) ? MAX_FRAME_BYTES : Call.MAX_BODY_BYTES);
            var opened = stream.subscribe();
            subscription = opened;
            Thread.startVirtualThread(() -> close(stream.pump(opened, this)));
        } catch (RuntimeException e) {
            close(Errors.refusal(e));
        }
    }

    private void close(GarageException reason) {
        int status = switch (reason.code()) {
            case UNAUTHORIZED -> StatusCode.POLICY_VIOLATION;
            case LIMIT_EXCEEDED -> StatusCode.TRY_AGAIN_LATER;
            case UNAVAILABLE -> StatusCode.SHUTDOWN;
            default -> StatusCode.NORMAL;
        };
        requireNonNull(socket).close(status, reason.getMessage(), Callback.NOOP);
    }

    private void unsubscribe() {
        partialMessageMemory.close();
        if (connectionPermit != null) {
            connectionPermit.close();
        }
        if (subscription != null) {
            subscription.close();
        }
    }

    private void obey(String frame) {
        CpuLimiter.setNamespace(call.tenant().namespace().id());
        try (var _ = call.getMemoryAccount().reserveForRequest(frame.length())) {
            switch (CpuLimiter.computeIfLarge(frame.length(), () -> SocketCommand.parse(frame))) {
                case SocketCommand.SendMessage(var text, var images, var steer) ->
                    execute(Command.Send.of(text, images, false, Boolean.TRUE.equals(steer)));
                case SocketCommand.SwapProfile(var id) -> execute(new Command.SetProfile(id));
                case SocketCommand.AddAgent(var role, var label) -> execute(Command.AddAgent.of(role, label));
                case SocketCommand.SwitchAgent(var id) -> execute(new Command.SwitchAgent(id));
                case SocketCommand.RemoveAgent(var id) -> execute(new Command.RemoveAgent(id));
                case SocketCommand.Abort _ -> execute(new Command.Abort());
                case SocketCommand.ResolvePermission(var slot, var allow) ->
                    execute(new Command.AnswerSlot(slot, Answer.of(allow)));
                case SocketCommand.ResolveSlot(var slot, var value) ->
                    execute(new Command.AnswerSlot(slot, Answer.of(value)));
                case SocketCommand.RejectSlot(var slot, var reason) ->
                    execute(new Command.AnswerSlot(slot, new Answer.Rejected(reason)));
                case SocketCommand.SetPermissionMode(var mode) -> execute(new Command.SetMode(mode));
                case SocketCommand.Resync _ -> session.resync(requireNonNull(subscription));
                case SocketCommand.Unknown _ -> {}
            }
        } catch (RuntimeException e) {
            var refusal = Errors.refusal(e);
            if (subscription != null) {
                subscription.offer(List.of(
                        new Frame(Json.text(new Refused("command_refused", refusal.code(), refusal.getMessage())), 0)));
            }
        }
    }

    private void execute(Command command) {
        GarageException refusal = null;
        try {
            call.principalNow().require(Scope.RUN);
            call.requireResumed();
            call.tenant().allowance().admitRequest();
            session.execute(command);
        } catch (GarageException e) {
            refusal = e;
            throw e;
        } finally {
            call.auditCommand(
                    command.getClass().getSimpleName(),
                    "/sessions/" + session.spec().id(),
                    refusal);
        }
    }

    private static void await(Callback.Completable sent) throws IOException {
        try {
            sent.join();
        } catch (CompletionException | CancellationException e) {
            throw new IOException(e);
        }
    }
}
