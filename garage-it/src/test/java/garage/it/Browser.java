package garage.it;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import tools.jackson.databind.JsonNode;

/** A person at the console, who clicks and types with real input events. Each step waits until it can be taken. */
final class Browser implements AutoCloseable {
    /** The first match that is showing. A modal dialog hides all else. */
    private static final String FIND = """
            const all = (selector) => [...(document.querySelector('dialog[open]') ?? document).querySelectorAll(selector)]
                .filter((element) => element.checkVisibility());
            """;

    /** Errors in the browser's console, which is where violations of the CSP and failed requests go too. */
    final Queue<String> errors = new ConcurrentLinkedQueue<>();

    final Queue<String> requested = new ConcurrentLinkedQueue<>();
    final Chromium chromium;

    Browser(Server server) {
        chromium = new Chromium(server, this::note);
        chromium.call("Emulation.setFocusEmulationEnabled", "enabled", true);
        List.of("Log", "Runtime", "Network").forEach(domain -> chromium.call(domain + ".enable"));
        chromium.call("Browser.setDownloadBehavior", "behavior", "allow", "downloadPath", chromium.home.toString());
    }

    /** @param address what follows {@code /console} */
    Browser open(String address) {
        chromium.call("Page.navigate", "url", Chromium.ORIGIN + "/console" + address);
        await("return !!(await new Promise(requestAnimationFrame))"); // By then the page before has gone.
        return this;
    }

    /** Presses the control whose text, less any small print, or whose label is this. */
    Browser click(String name) {
        var at = await("""
                if (all('.skeleton').length) return false; // What is still loading may yet move the control.
                const named = (control) => [control.innerText.trim().split('\\n')[0], control.ariaLabel].includes($0);
                const control = all('a, button, label, summary, summary code').findLast(named);
                control.scrollIntoView({block: 'center'});
                const place = () => JSON.stringify(control.getBoundingClientRect());
                const before = place();
                await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
                const {x, y, width, height} = control.getBoundingClientRect();
                const middle = [x + width / 2, y + height / 2];
                return place() === before && control.ariaDisabled !== 'true'
                    && control.contains(document.elementFromPoint(...middle)) && middle""", name);
        for (String type : List.of("mousePressed", "mouseReleased")) {
            chromium.call(
                    "Input.dispatchMouseEvent",
                    "type",
                    type,
                    "x",
                    at.get(0),
                    "y",
                    at.get(1),
                    "button",
                    "left",
                    "clickCount",
                    1);
        }
        return this;
    }

    Browser type(String field, String text) {
        await("const [box] = all(`[name='${$0}']`); box.focus(); box.select(); return true", field);
        chromium.call("Input.insertText", "text", text);
        return this;
    }

    Browser choose(String field, String value) {
        await("""
                const [list] = all(`[name='${$0}']`);
                list.value = $1;
                return list.value === $1 && list.dispatchEvent(new Event('change'))""", field, value);
        return this;
    }

    Browser attach(Path file) {
        String picker = "document.querySelector('input[type=file]')";
        await("return !!" + picker);
        var object = chromium.call("Runtime.evaluate", "expression", picker).at("/result/objectId");
        chromium.call("DOM.setFileInputFiles", "objectId", object, "files", List.of(file.toString()));
        return this;
    }

    /** @param keys such as "g", "Enter" or "Control+k" */
    Browser press(String... keys) {
        for (String key : keys) {
            int modifiers = key.startsWith("Control+") ? 2 : 0;
            for (String type : List.of("keyDown", "keyUp")) {
                chromium.call(
                        "Input.dispatchKeyEvent",
                        "type",
                        type,
                        "key",
                        key.replace("Control+", ""),
                        "modifiers",
                        modifiers);
            }
        }
        return this;
    }

    Browser sees(String text) {
        return sees("body", text);
    }

    Browser sees(String selector, String text) {
        await(
                "return [...document.querySelectorAll($0)].some((it) => it.checkVisibility() && it.innerText.includes($1))",
                selector,
                text);
        return this;
    }

    Browser seesNo(String selector) {
        await("return ![...document.querySelectorAll($0)].some((it) => it.checkVisibility())", selector);
        return this;
    }

    List<String> texts(String selector) {
        return await("return all($0).map((it) => it.innerText)", selector)
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    void resize(int width, int height) {
        chromium.call(
                "Emulation.setDeviceMetricsOverride",
                "width",
                width,
                "height",
                height,
                "deviceScaleFactor",
                1,
                "mobile",
                false);
    }

    /** Runs the body of an async function until it gives neither false nor an error. Its arguments are $0 and $1. */
    JsonNode await(String body, String... arguments) {
        try {
            return Wait.forSome(
                    body + List.of(arguments),
                    () -> Optional.of(evaluate(body, arguments))
                            .filter(value -> !value.isMissingNode() && (!value.isBoolean() || value.asBoolean())));
        } catch (AssertionError e) {
            throw new AssertionError(
                    "The page has " + evaluate("return document.body.innerText") + ", and errors " + errors, e);
        }
    }

    @Override
    public void close() throws IOException {
        chromium.close();
    }

    private JsonNode evaluate(String body, String... arguments) {
        String expression =
                "(async ($0, $1) => {" + FIND + body + "})(..." + Json.MAPPER.writeValueAsString(arguments) + ")";
        var reply = chromium.call(
                "Runtime.evaluate", "expression", expression, "returnByValue", true, "awaitPromise", true);
        return reply.has("exceptionDetails") ? Json.MAPPER.missingNode() : reply.at("/result/value");
    }

    private void note(JsonNode event) {
        var params = event.get("params");
        switch (event.get("method").asString()) {
            case "Network.requestWillBeSent" ->
                requested.add(params.at("/request/url").asString());
            case "Runtime.exceptionThrown", "Runtime.consoleAPICalled" -> errors.add(params.toString());
            case "Log.entryAdded" -> {
                if (params.at("/entry/level").asString().matches("error|warning")) {
                    errors.add(params.at("/entry/text").asString() + " "
                            + params.at("/entry/url").asString(""));
                }
            }
            default -> {}
        }
    }
}
