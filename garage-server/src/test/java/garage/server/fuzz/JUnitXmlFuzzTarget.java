package garage.server.fuzz;

import garage.tasks.delegation.verify.report.JUnitXmlParser;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;

final class JUnitXmlFuzzTarget implements FuzzTarget {
    @Override
    public List<byte[]> getSeeds() throws IOException {
        return TestOutputFuzzTarget.readFixtures(".xml");
    }

    @Override
    public void parseInput(byte[] input) throws IOException {
        JUnitXmlParser.parse(new ByteArrayInputStream(input)).ifPresent(TestOutputFuzzTarget::checkReport);
    }
}
