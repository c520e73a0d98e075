package garage.server.fuzz;

import static garage.server.fuzz.FuzzTarget.checkInvariant;
import static garage.server.fuzz.FuzzTarget.encodeSeeds;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.net.ServerSentEvents;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

final class ServerSentEventsFuzzTarget implements FuzzTarget {
    @Override
    public List<byte[]> getSeeds() {
        return encodeSeeds("data: {\"a\":\ndata:\"é\"}\n\n: ping\nevent: x\r\nid: 1\r\ndata\r\n\r\ndata: [DONE]\r\r");
    }

    @Override
    public void parseInput(byte[] input) throws IOException {
        List<String> events = readEvents(input, Integer.MAX_VALUE);
        checkInvariant(events.equals(readEvents(input, 3)), "the size of reads changed the events");
        String text = new String(input, UTF_8);
        if (!text.startsWith("\uFEFF")) {
            checkInvariant(
                    events.equals(readEvents(("\uFEFF" + text).getBytes(UTF_8), Integer.MAX_VALUE)),
                    "a byte order mark changed the events");
        }
    }

    private List<String> readEvents(byte[] input, int maxReadLength) throws IOException {
        var stream = new ByteArrayInputStream(input) {
            @Override
            public synchronized int read(byte[] buffer, int offset, int length) {
                return super.read(buffer, offset, Math.min(length, maxReadLength));
            }
        };
        var parser = new ServerSentEvents(stream, 4L * getMaxInputLength());
        var events = new ArrayList<String>();
        for (String event = parser.next(); event != null; event = parser.next()) {
            events.add(event);
        }
        return events;
    }
}
