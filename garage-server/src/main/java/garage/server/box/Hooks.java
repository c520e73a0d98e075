package garage.server.box;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A prompt's text, with its hooks taken out.
 *
 * @param outputs the paths that {@code /output} named
 * @param invoked each hook's name, in order
 */
record Hooks(String text, List<String> outputs, List<String> invoked) {
    static final String CLEAR = "clear-workspace";

    /** {@code /output} is also a folder's name, so it is a hook only before something that looks like a path. */
    private static final Pattern HOOK = Pattern.compile("""
            (?<!\\S) / (?: %1$s (?!\\S) | output [\\ \\t]++ (?: "([^"\\n]{1,4096}+)" |
                (?! /(?:output|%1$s|environment|workspace) (?!\\S) | (?i:e\\.g|i\\.e)\\.?,? (?!\\S) )
                (?= \\S{0,4096}? [./] [^\\s.,;:)] ) (\\S++)
            )) [\\ \\t]*+""".formatted(CLEAR), Pattern.COMMENTS);

    static Hooks in(String prompt) {
        var outputs = new ArrayList<String>();
        var invoked = new ArrayList<String>();
        String text = HOOK.matcher(prompt).replaceAll(hook -> {
            String path = hook.group(2) != null ? hook.group(2).replaceFirst("[.,;:]$", "") : hook.group(1);
            invoked.add(path == null ? CLEAR : "output");
            if (path != null) {
                outputs.add(path);
            }
            return "";
        });
        return new Hooks(invoked.isEmpty() ? prompt : text.strip(), outputs, invoked);
    }

    /** Whether the text has this name after a slash, as a word of its own. */
    boolean mentions(String name) {
        return Pattern.compile("(?<!\\S)/" + Pattern.quote(name) + "(?!\\S)")
                .matcher(text)
                .find();
    }
}
