package garage.core.tool;

import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.resource.CpuLimiter;
import org.jspecify.annotations.Nullable;

@About("Search the lines of text files with a regular expression. Gives file:line:text.")
record Grep(
        String pattern,

        @About("Folder or file; default: the workspace") @Nullable
        String path,

        @About("Only files that match, such as *.py") @Nullable
        String glob,

        @JsonProperty("case_insensitive") @Nullable Boolean caseInsensitive,

        @About("Default 200") @JsonProperty("max_results") @Nullable
        Integer maxResults,

        @About("Lines around each match, up to 10") @Nullable
        Integer context)
        implements Tool {
    @Override
    public boolean onlyReads() {
        return true;
    }

    @Override
    public ToolOutput run(Workbench bench) {
        return CpuLimiter.compute(() -> {
            var deadline = new Deadline();
            var search = new GrepSearch(
                    LinePattern.of(pattern, Boolean.TRUE.equals(caseInsensitive)),
                    deadline,
                    Toolbox.within(maxResults, 200, 1, 1000),
                    Toolbox.within(context, 0, 0, 10));
            new ProjectWalk(bench.files(), path, glob, deadline).run(search);
            return ToolOutput.of(search.formatReport());
        });
    }
}
