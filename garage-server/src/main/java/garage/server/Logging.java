package garage.server;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import garage.core.Json;
import garage.server.settings.Operations;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.slf4j.Logger;

/** Logs to stderr. Set up in code, since parsing an XML file and a pattern would slow every start. */
public final class Logging extends ContextAwareBase implements Configurator {
    private static volatile Operations.LogFormat format = Operations.LogFormat.TEXT;

    static void use(Operations.LogFormat wanted) {
        format = wanted;
    }

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        var encoder = new LayoutWrappingEncoder<ILoggingEvent>();
        encoder.setLayout(new LayoutBase<>() {
            @Override
            public String doLayout(ILoggingEvent event) {
                return format == Operations.LogFormat.JSON ? json(event) : text(event);
            }
        });
        var console = new ConsoleAppender<ILoggingEvent>();
        console.setContext(context);
        console.setTarget("System.err");
        console.setEncoder(encoder);
        console.start();
        var root = context.getLogger(Logger.ROOT_LOGGER_NAME);
        root.addAppender(console);
        root.setLevel(Level.ERROR); // Jetty's warnings quote URLs, which can hold keys.
        context.getLogger("garage").setLevel(Level.INFO);
        context.getLogger("io.javalin").setLevel(Level.OFF); // It throws whatever it would log.
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    private static String text(ILoggingEvent event) {
        var line = new StringBuilder(Instant.ofEpochMilli(event.getTimeStamp()) + " " + event.getLevel() + " "
                + event.getFormattedMessage());
        fields(event)
                .forEach((name, value) -> line.append(' ')
                        .append(name)
                        .append('=')
                        .append(value.toString().contains(" ") ? Json.text(value) : value));
        return line + "\n" + ThrowableProxyUtil.asString(event.getThrowableProxy());
    }

    private static String json(ILoggingEvent event) {
        var line = new LinkedHashMap<String, Object>();
        line.put("time", Instant.ofEpochMilli(event.getTimeStamp()).toString());
        line.put("level", event.getLevel().toString());
        line.put("message", event.getFormattedMessage());
        line.putAll(fields(event));
        if (event.getThrowableProxy() != null) {
            line.put("stack", ThrowableProxyUtil.asString(event.getThrowableProxy()));
        }
        return Json.text(line) + "\n";
    }

    private static Map<String, Object> fields(ILoggingEvent event) {
        var fields = new LinkedHashMap<String, Object>();
        if (event.getKeyValuePairs() != null) {
            event.getKeyValuePairs().stream()
                    .filter(pair -> pair.value != null)
                    .forEach(pair -> fields.put(pair.key, pair.value));
        }
        return fields;
    }
}
