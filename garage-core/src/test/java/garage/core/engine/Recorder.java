package garage.core.engine;

import garage.core.engine.AcpSession.Call;
import garage.core.engine.AcpSession.PlanItem;
import java.util.ArrayList;
import java.util.List;

/** Notes what it hears, and permits all but what mentions "forbidden". */
class Recorder implements AcpSession.Listener {
    final List<String> events = new ArrayList<>();
    final List<Call> asked = new ArrayList<>();
    final List<String> outputs = new ArrayList<>();
    final StringBuilder text = new StringBuilder();

    /** As if the user aborted while being asked. */
    static Recorder interruptedWhenAsked() {
        return new Recorder() {
            @Override
            public boolean permits(Call call) throws InterruptedException {
                throw new InterruptedException();
            }
        };
    }

    /** As if the user aborted on seeing the first words. */
    static Recorder interruptedByText() {
        return new Recorder() {
            @Override
            public void text(String delta) {
                Thread.currentThread().interrupt();
            }
        };
    }

    @Override
    public void text(String delta) {
        text.append(delta);
    }

    @Override
    public void thought(String delta) {
        events.add("thought " + delta);
    }

    @Override
    public void plan(List<PlanItem> items) {
        items.forEach(item -> events.add("plan " + item.content() + " " + item.status()));
    }

    @Override
    public void started(Call call) {
        events.add("started " + call.name());
    }

    @Override
    public boolean permits(Call call) throws InterruptedException {
        events.add("asked " + call.name());
        asked.add(call);
        return !call.input().toString().contains("forbidden");
    }

    @Override
    public void finished(Call call, boolean ok, String output) {
        events.add((ok ? "finished " : "failed ") + call.name());
        outputs.add(output);
    }
}
