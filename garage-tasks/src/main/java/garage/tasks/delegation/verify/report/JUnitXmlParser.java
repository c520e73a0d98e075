package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.FilterReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.jspecify.annotations.Nullable;

/** Parses a JUnit XML report in UTF-8, as Surefire, Gradle, pytest, jest-junit and node:test write it, in bounded memory. */
public final class JUnitXmlParser {
    /** The StAX parser buffers a whole tag or comment. */
    private static final int MAX_EVENT_LENGTH = 8 << 20;

    /** The StAX parser keeps every distinct element and attribute name. */
    private static final int MAX_XML_NAME_COUNT = 1000;

    private final BoundedReader input;
    private final XMLStreamReader xml;
    private final TestReportBuilder builder = new TestReportBuilder();
    private final NameBudget budget = new NameBudget();
    private final SuitePath path = new SuitePath();
    private final Set<String> xmlNames = new HashSet<>();
    private int depth;
    private boolean inNodeSuite;

    private JUnitXmlParser(BoundedReader input) throws XMLStreamException {
        var factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
        factory.setProperty(XMLInputFactory.IS_NAMESPACE_AWARE, false);
        factory.setProperty("jdk.xml.cdataChunkSize", 16 * 1024);
        // These limits also count the predefined entities, such as &lt;, which are the only ones without a DTD.
        factory.setProperty("jdk.xml.maxGeneralEntitySizeLimit", 0);
        factory.setProperty("jdk.xml.totalEntitySizeLimit", 0);
        this.input = input;
        xml = factory.createXMLStreamReader(input);
    }

    /** Returns empty if {@code xml} is malformed, has a DTD, or is not a JUnit report. Does not close {@code xml}. */
    public static Optional<TestReport> parse(InputStream xml) throws IOException {
        var input = new BoundedReader(xml);
        try {
            return Optional.of(new JUnitXmlParser(input).parseDocument());
        } catch (XMLStreamException _) {
            if (input.readFailure != null) {
                throw input.readFailure;
            }
            return Optional.empty();
        }
    }

    private TestReport parseDocument() throws XMLStreamException {
        while (xml.hasNext()) {
            if (readEvent() != XMLStreamConstants.START_ELEMENT) {
                continue;
            }
            String element = xml.getLocalName();
            if (depth == 1 && !element.equals("testsuite") && !element.equals("testsuites")) {
                throw new XMLStreamException("the root element is " + element);
            }
            switch (element) {
                case "testsuite" -> {
                    path.openSuite(depth, getAttribute("name"));
                    inNodeSuite = !getAttribute("disabled").isEmpty();
                }
                case "testcase" -> parseTestCase();
                case "error", "failure" -> addResult(path.qualifyName(depth, "(suite)"), FAILED, true);
                default -> {}
            }
        }
        return builder.build();
    }

    /** Reruns are recorded as flakyFailure, flakyError, rerunFailure and rerunError, which do not change the status. */
    private void parseTestCase() throws XMLStreamException {
        String name = formatName(getAttribute("classname"), getAttribute("name"));
        boolean suite = getAttribute("name").isEmpty()
                || SurefireParser.isClassLevelFailure(name)
                || (getAttribute("classname").equals("test") && NodeSummary.isTestFile(name));
        TestStatus status = PASSED;
        boolean todo = false;
        for (int caseDepth = depth; depth >= caseDepth; ) {
            if (readEvent() == XMLStreamConstants.START_ELEMENT && depth == caseDepth + 1) {
                switch (xml.getLocalName()) {
                    case "failure", "error" -> {
                        status = FAILED;
                        suite |= getAttribute("message").equals("collection failure");
                    }
                    case "skipped" -> {
                        status = status == FAILED ? FAILED : SKIPPED;
                        todo = getAttribute("type").equals("todo");
                    }
                    default -> {}
                }
            }
        }
        addResult(name, todo ? SKIPPED : status, suite);
    }

    private String formatName(String className, String name) {
        // node:test nests its suites, and has "test" or the suites' names as the class.
        if (inNodeSuite || className.equals("test")) {
            return path.qualifyName(depth, name);
        }
        if (className.isEmpty() || className.equals(name)) {
            return name;
        }
        return name.isEmpty() ? className : className + "." + name;
    }

    private void addResult(String name, TestStatus status, boolean suite) {
        builder.addCounts(TestCounts.ZERO.plus(status, 1), true);
        String truncatedName = NameBudget.truncateName(name);
        if (budget.tryReserve(truncatedName)) {
            builder.addTest(truncatedName, status, suite);
        }
    }

    private String getAttribute(String name) {
        return requireNonNullElse(xml.getAttributeValue(null, name), "").strip();
    }

    private int readEvent() throws XMLStreamException {
        input.eventLength = 0;
        int event = xml.next();
        switch (event) {
            case XMLStreamConstants.START_ELEMENT -> {
                depth++;
                xmlNames.add(xml.getLocalName());
                for (int index = 0; index < xml.getAttributeCount(); index++) {
                    xmlNames.add(xml.getAttributeName(index).toString());
                }
            }
            case XMLStreamConstants.END_ELEMENT -> path.closeSuites(depth--);
            case XMLStreamConstants.PROCESSING_INSTRUCTION -> xmlNames.add(xml.getPITarget());
            case XMLStreamConstants.DTD -> throw new XMLStreamException("the document has a DTD");
            default -> {}
        }
        if (xmlNames.size() > MAX_XML_NAME_COUNT) {
            throw new XMLStreamException("the document has more than " + MAX_XML_NAME_COUNT + " distinct names");
        }
        return event;
    }

    /** Limits the length of one event, and replaces the control characters that reporters copy from a test's output. */
    private static final class BoundedReader extends FilterReader {
        private int eventLength;
        private boolean atStart = true;
        private @Nullable IOException readFailure;

        BoundedReader(InputStream stream) {
            super(new InputStreamReader(stream, UTF_8));
        }

        @Override
        public int read(char[] buffer, int offset, int length) throws IOException {
            if (eventLength > MAX_EVENT_LENGTH) {
                throw new IOException("an XML event is longer than " + MAX_EVENT_LENGTH + " characters");
            }
            int count;
            try {
                count = in.read(buffer, offset, atStart ? Math.min(length, 1) : length);
            } catch (IOException e) {
                readFailure = e;
                throw e;
            }
            boolean isByteOrderMark = atStart && count == 1 && buffer[offset] == '\uFEFF';
            atStart = false;
            if (isByteOrderMark) {
                return read(buffer, offset, length);
            }
            for (int index = offset; index < offset + count; index++) {
                if (buffer[index] < ' ' && buffer[index] != '\n') {
                    buffer[index] = ' ';
                }
            }
            eventLength += Math.max(0, count);
            return count;
        }

        @Override
        public void close() {}
    }
}
