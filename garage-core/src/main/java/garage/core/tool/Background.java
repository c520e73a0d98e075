package garage.core.tool;

import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.sandbox.Job;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

@About("Read the new output of a command that bash started in the background, or stop it.")
record Background(
        String id,
        @Nullable Boolean stop,

        @About("Wait up to this long for it to end first") @JsonProperty("wait_ms") @Nullable
        Integer waitMs)
        implements Tool {
    @Override
    public ToolOutput run(Workbench bench) throws InterruptedException {
        var job = bench.sandbox().kept(id);
        if (Boolean.TRUE.equals(stop) && job.isRunning()) {
            job.kill();
            return ToolOutput.of(Bash.shown(job.take(), "[Stopped.]"));
        }
        return look(job, id, Duration.ofMillis(Toolbox.within(waitMs, 0, 0, 600_000)));
    }

    static ToolOutput look(Job job, String id, Duration patience) throws InterruptedException {
        return job.await(patience)
                ? Bash.ended(job.take())
                : ToolOutput.of(Bash.shown(job.take(), "[Running in the background as " + id + ".]"));
    }
}
