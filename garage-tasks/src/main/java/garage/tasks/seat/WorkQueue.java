package garage.tasks.seat;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.FORBIDDEN;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.tasks.delegation.Proof;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What can be done with a project's queue. An item is finished by its proof, and not by anyone's word. */
public record WorkQueue(Project project) {
    /** @param proof null if the item has no command */
    public record Finished(
            boolean finished, Item item, @Nullable Proof proof) {}

    public List<Item> list() {
        return project.backlog().list();
    }

    public Item add(Item.Fields fields) {
        return project.changing(() -> project.backlog().add(fields));
    }

    public void delete(String id) {
        project.changing(() -> {
            project.backlog().delete(id);
            return id;
        });
    }

    public Item reset(String id) {
        return project.changing(
                () -> project.backlog().save(project.backlog().get(id).reset()));
    }

    /** @param agent null for the person to take it */
    public Item claim(String id, @Nullable String agent, Actor actor) {
        return project.changing(() -> project.backlog()
                .save(project.backlog()
                        .get(id)
                        .claimed(
                                agent == null
                                        ? "person:" + actor.name()
                                        : project.workers().owned(agent, actor).name(),
                                project.now())));
    }

    /** A worker's proof runs on a clean checkout with its patch, and anyone else's on the project. If it fails, the claim ends. */
    public Finished finish(String id, @Nullable String outcome, Actor actor) throws InterruptedException {
        String result = Text.optional("outcome", outcome, 500);
        var item = project.backlog().get(id);
        if (item.state() != Item.State.CLAIMED) {
            throw new GarageException(
                    CONFLICT, "Only a claimed item can be finished, and this one is " + Json.name(item.state()));
        }
        String holder = requireNonNull(item.takenBy());
        if (holder.startsWith("person:") && !actor.person()) {
            throw new GarageException(FORBIDDEN, "The person has claimed this item");
        }
        var hand = holder.startsWith("person:") ? null : project.workers().owned(holder, actor);
        var before =
                hand == null ? Optional.<Field.Row>empty() : project.field().row(hand);
        if (before.filter(row -> row.state() != Field.State.IDLE).isPresent()) {
            throw new GarageException(CONFLICT, holder + " is still at work");
        }
        String command = item.proofCommand();
        var delegations = project.services().delegations();
        var proof = command == null
                ? null
                : project.proving(
                        holder,
                        () -> hand != null && hand.role() != null
                                ? delegations.prove(
                                        hand.id(),
                                        command,
                                        Boolean.TRUE.equals(item.allowTestChanges()),
                                        project.services().rules().book(project.id(), List.of()))
                                : delegations.prove(
                                        project.services().premises().openForProof(project.workspace()), command));
        return project.changing(() -> {
            if (!project.backlog().get(id).equals(item)
                    || (hand != null && !project.field().row(hand).equals(before))) {
                throw new GarageException(CONFLICT, "The item or its agent changed while the proof ran");
            }
            boolean holds = proof == null || proof.passed();
            return new Finished(
                    holds,
                    project.backlog()
                            .save(
                                    holds
                                            ? item.done(result, proof != null, project.now())
                                            : item.released("The proof failed for " + holder)),
                    proof);
        });
    }
}
