package garage.server.http;

import static garage.server.fuzz.FuzzTarget.encodeSeeds;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.files.Folder;
import garage.core.files.StagedFile;
import garage.server.fuzz.FuzzTarget;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The input's first line is the Content-Type header, and the remainder is the body. */
public final class MultipartFuzzTarget implements FuzzTarget {
    @Override
    public List<byte[]> getSeeds() {
        String body = """
                --b
                Content-Disposition: form-data; name="f"; filename="a%22.txt"
                Content-Type: text/plain

                one
                --
                --b
                Content-Disposition: form-data; name=g; filename*=UTF-8''%C3%A9

                two
                --b--
                """;
        return encodeSeeds("multipart/form-data; boundary=\"b\"\n" + body.replace("\n", "\r\n"));
    }

    @Override
    public void parseInput(byte[] input) throws IOException {
        String[] parts = new String(input, ISO_8859_1).split("\n", 2);
        if (parts.length < 2 || parts[0].length() > 8192) { // The HTTP server's limit on headers.
            return;
        }
        var directory = new Folder(Path.of("target").toAbsolutePath());
        var files = new ArrayList<StagedFile>();
        try {
            MultipartBody.read(createRequest(parts[0], parts[1].getBytes(ISO_8859_1)), _ -> {}, _ -> {
                files.add(directory.stage(""));
                return files.getLast();
            });
        } finally {
            files.forEach(StagedFile::close);
        }
    }

    private static HttpServletRequest createRequest(String contentType, byte[] body) {
        var content = new ByteArrayInputStream(body);
        var stream = new ServletInputStream() {
            @Override
            public int read() {
                return content.read();
            }

            @Override
            public int read(byte[] buffer, int offset, int length) {
                return content.read(buffer, offset, length);
            }

            @Override
            public boolean isFinished() {
                return content.available() == 0;
            }

            @Override
            public boolean isReady() {
                return true;
            }

            @Override
            public void setReadListener(ReadListener listener) {
                throw new UnsupportedOperationException();
            }
        };
        return (HttpServletRequest) Proxy.newProxyInstance(
                HttpServletRequest.class.getClassLoader(),
                new Class<?>[] {HttpServletRequest.class},
                (_, method, _) -> switch (method.getName()) {
                    case "getContentType" -> contentType;
                    case "getContentLengthLong" -> (long) body.length;
                    case "getInputStream" -> stream;
                    default -> throw new UnsupportedOperationException(method.getName());
                });
    }
}
