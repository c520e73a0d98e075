package garage.core.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.net.Network;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EnvelopeTest {
    @Test
    void aLaterTemplateCanNarrowTheNetworkAndCannotWidenIt() {
        var limited = new Network(List.of("a.example", "*.b.example"));

        assertThat(merge(limited, Network.NONE)).isEqualTo(Network.NONE);
        assertThat(merge(limited, Network.PUBLIC)).isEqualTo(limited);
        assertThat(merge(Network.PUBLIC, limited)).isEqualTo(limited);
        assertThat(merge(Network.PUBLIC, Network.PUBLIC)).isEqualTo(Network.PUBLIC);
        assertThat(merge(limited, new Network(List.of("c.example", "x.b.example")))
                        .hosts())
                .containsExactly("x.b.example");
    }

    private static Network merge(Network earlier, Network later) {
        return new Envelope(earlier, Map.of(), List.of(), null)
                .with(new Envelope(later, Map.of(), List.of(), null))
                .network();
    }
}
