package garage.core.knowledge;

import static java.util.stream.Collectors.joining;

import garage.core.Text;
import garage.core.files.Folder;
import garage.core.resource.CpuLimiter;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a workspace has to tell an agent: instruction files, skills and subagents. Nothing outside it is read. Not thread-safe. */
public final class Knowledge {
    private static final List<String> HOMES = List.of(".claude/", ".agents/");
    private static final int MAX_OF_A_KIND = 200;
    private static final int MAX_DESCRIPTION = 300;

    private final ProjectFiles files;

    public Knowledge(Folder workspace) {
        files = new ProjectFiles(workspace);
    }

    /** The instruction files in order, each under a heading, within this many characters. The short ones are kept whole. */
    public String instructions(int maxChars) {
        return load(() -> loadInstructions(maxChars));
    }

    private String loadInstructions(int maxChars) {
        var texts = new LinkedHashMap<String, String>();
        Stream.of(
                        first("AGENTS.override.md", "AGENTS.md"),
                        Stream.of("", ".claude/")
                                .flatMap(folder -> Stream.of("CLAUDE.md", "CLAUDE.local.md")
                                        .flatMap(name -> files.named(folder, name))),
                        first("GLORP.override.md", "GLORP.md"),
                        files.named("", ".cursorrules"),
                        files.in(".cursor/rules/").stream()
                                .filter(path -> path.endsWith(".mdc"))
                                .limit(MAX_OF_A_KIND))
                .flatMap(paths -> paths)
                .forEach(path -> {
                    String text = instruction(path);
                    if (!text.isEmpty() && !texts.containsValue(text)) { // CLAUDE.md is often a link to AGENTS.md.
                        texts.put(path, text);
                    }
                });
        int left = maxChars;
        int unfitted = texts.size();
        for (var file : texts.entrySet().stream()
                .sorted(Comparator.comparingInt(file -> file.getValue().length()))
                .toList()) {
            int share = left / unfitted--;
            left -= Math.min(share, file.getValue().length());
            file.setValue(
                    file.getValue().length() <= share
                            ? file.getValue()
                            : Text.head(file.getValue(), share) + "\n[Cut short; read the file for the rest.]");
        }
        return texts.entrySet().stream()
                .map(file -> "\n\n## " + file.getKey() + "\n" + file.getValue())
                .collect(joining());
    }

    /** Garage's own instruction file, which other agents do not read by themselves. */
    public String ownInstructions() {
        files.resetReadLimit();
        return first("GLORP.override.md", "GLORP.md").map(this::instruction).collect(joining());
    }

    /** By name. The first of a name wins. */
    public List<Skill> skills() {
        return load(this::loadSkills);
    }

    public List<Subagent> subagents() {
        return load(this::loadSubagents);
    }

    /** Most workspaces define nothing, and need no other thread. */
    private <T> T load(Supplier<T> loader) {
        files.resetReadLimit();
        boolean hasDefinitions = Stream.of(".claude/", ".agents/", ".cursor/")
                .anyMatch(directory -> !files.in(directory).isEmpty());
        return hasDefinitions ? CpuLimiter.compute(loader) : loader.get();
    }

    private List<Skill> loadSkills() {
        var found = HOMES.stream()
                .flatMap(home -> files.in(home + "skills/").stream())
                .limit(MAX_OF_A_KIND)
                .flatMap(folder -> files.named(folder + "/", "SKILL.md")
                        .limit(1)
                        .flatMap(path -> read(path)
                                .map(file -> new Skill(
                                        name(file, folder),
                                        description(file),
                                        path,
                                        file.body(),
                                        files.in(folder + "/").stream()
                                                .filter(other -> other.endsWith(".md") && !other.equals(path))
                                                .toList()))));
        return byName(Stream.concat(found, Stream.of(Skill.CONCISE)), Skill::name);
    }

    private List<Subagent> loadSubagents() {
        var found = HOMES.stream()
                .flatMap(home -> files.in(home + "agents/").stream())
                .filter(path -> path.toLowerCase(Locale.ROOT).endsWith(".md"))
                .limit(MAX_OF_A_KIND)
                .flatMap(path -> read(path)
                        .map(file -> new Subagent(
                                name(file, path.substring(0, path.length() - 3)),
                                description(file),
                                file.body(),
                                file.get("tools").map(Knowledge::tools).orElse(Subagent.READING))));
        return byName(Stream.concat(found, Subagent.BUILT_IN.stream()), Subagent::name);
    }

    /** Also as Claude Code names them. */
    private static List<String> tools(String list) {
        return Pattern.compile("[\\w-]+")
                .matcher(list.replaceAll("\\([^)]*+(\\)|\\z)", ""))
                .results()
                .map(name -> switch (name.group().toLowerCase(Locale.ROOT)) {
                    case "webfetch" -> "web_fetch";
                    case "multiedit" -> "edit";
                    case String other ->
                        name.group().contains("__") ? name.group().replaceFirst("^mcp__", "") : other;
                })
                .toList();
    }

    private Stream<String> first(String... names) {
        return Stream.of(names)
                .flatMap(name -> files.named("", name))
                .filter(path -> !instruction(path).isEmpty())
                .limit(1);
    }

    private String instruction(String path) {
        String text = files.text(path);
        var kept = new StringBuilder();
        int at = 0;
        for (int open, close;
                (open = text.indexOf("<!--", at)) >= 0 && (close = text.indexOf("-->", open)) >= 0;
                at = close + 3) {
            kept.append(text, at, open);
        }
        kept.append(text, at, text.length());
        return (path.endsWith(".mdc") ? FrontMatter.of(kept.toString()).body() : kept.toString()).strip();
    }

    private Stream<FrontMatter> read(String path) {
        return Stream.of(files.text(path)).filter(text -> !text.isBlank()).map(FrontMatter::of);
    }

    private static String name(FrontMatter file, String path) {
        return Text.head(file.get("name").orElse(path.substring(path.lastIndexOf('/') + 1)), 100);
    }

    private static String description(FrontMatter file) {
        return Text.head(
                file.get("description")
                        .or(() -> file.body()
                                .lines()
                                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                                .findFirst())
                        .orElse("")
                        .strip(),
                MAX_DESCRIPTION);
    }

    private static <T> List<T> byName(Stream<T> all, Function<T, String> name) {
        var byName = new TreeMap<String, T>(String.CASE_INSENSITIVE_ORDER);
        all.forEach(item -> byName.putIfAbsent(name.apply(item), item));
        return List.copyOf(byName.values());
    }
}
