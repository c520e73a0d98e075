package garage.core.session;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.model.ModelException;
import garage.core.usage.Charge;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Names each session after its first good turn. */
public final class Titler implements SessionObserver {
    private static final Logger log = LoggerFactory.getLogger(Titler.class);
    private static final int MAX_TITLE = 60;
    /** A session that a script deletes as soon as it has its answer is not worth a model call. */
    private static final Duration DELAY = Duration.ofSeconds(1);

    private static final String INSTRUCTIONS =
            "Write a title of at most six words for a conversation that begins with the message given. Reply with the title alone.";

    private final Set<Session> naming = ConcurrentHashMap.newKeySet();

    /** The first line that has words, cut to fit. */
    public static String titleOf(String text) {
        return Text.head(
                text.lines()
                        .map(line -> line.replaceAll("^[\\s#*\"'`]++|[\\s*\"'`.]{1,8}$", ""))
                        .filter(line -> !line.isEmpty())
                        .findFirst()
                        .orElse(""),
                MAX_TITLE - 1);
    }

    /** A task is named from its prompt, so that its usage is final once it has ended. */
    @Override
    public void committed(Change change) {
        var session = change.session();
        if (change.after().summary().title() == null
                && session.spec().taskType() == null
                && change.events().contains(new SessionEvent.TurnEnded(Outcome.OK, null))
                && naming.add(session)) {
            Thread.startVirtualThread(() -> name(session));
        }
    }

    /** Empty if the model gives no complete title. */
    private static String requestTitle(Session session, String opening) throws InterruptedException {
        try {
            return titleOf(session.consult(Charge.Purpose.TITLE, INSTRUCTIONS, Text.ends(opening, 2000), 1024));
        } catch (IncompleteReplyException e) {
            return "";
        }
    }

    private void name(Session session) {
        try {
            Thread.sleep(DELAY);
            session.log().requireOpen();
            String opening = session.history().stream()
                    .flatMap(item -> Stream.ofNullable(item.text()))
                    .findFirst()
                    .orElse("");
            String title = requestTitle(session, opening);
            session.log().append(new SessionEvent.Titled(title.isEmpty() ? titleOf(opening) : title));
        } catch (GarageException | ModelException | InterruptedException e) {
            log.debug("Session {} has no title yet: {}", session.spec().id(), e.getMessage());
        } finally {
            naming.remove(session);
        }
    }
}
