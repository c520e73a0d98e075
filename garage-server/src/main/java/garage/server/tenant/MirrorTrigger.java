package garage.server.tenant;

import garage.core.session.Session;
import garage.core.session.SessionObserver;
import garage.core.store.Sql;
import garage.tasks.mirror.NamespaceMirror;
import java.util.function.Consumer;

/** Has a session's uploads mirrored after each turn, and once more before it is deleted. */
record MirrorTrigger(NamespaceMirror mirror) implements SessionObserver {
    @Override
    public void committed(Change change) {
        if (change.endsATurn()) {
            mirror.changed(change.session().spec().id());
        }
    }

    @Override
    public Consumer<Sql> deleting(Session session) {
        mirror.forget(session.spec().id());
        return _ -> {};
    }
}
