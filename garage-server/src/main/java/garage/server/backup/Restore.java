package garage.server.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import garage.core.GarageException;
import garage.core.JsonInput;
import garage.core.files.Folder;
import garage.core.store.DataDirectory;
import garage.core.store.MasterKey;
import garage.server.tenant.ServerPause;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Fills a data directory from an archive. A mark is there from the first write to the last, and no command opens a
 * directory that has it. A restore that fails removes what it wrote; one that is killed leaves that to the next.
 */
public final class Restore {
    private static final int MAX_MANIFEST = 64 << 10;

    /** What an empty directory may hold: the key, put there beforehand, and what a new file system comes with. */
    private static final Set<String> ALLOWED = Set.of(MasterKey.FILE, "lost+found", DataDirectory.UNFINISHED);

    private Restore() {}

    /** @param masterKey a copy of the key, if there is one */
    public static Manifest run(Path archive, Path directory, @Nullable Path masterKey) {
        try (var in = Files.newInputStream(archive)) {
            byte[] key = masterKey == null ? null : readKey(masterKey);
            Path present = directory.resolve(MasterKey.FILE);
            if (key != null && Files.exists(present) && !Arrays.equals(key, Files.readAllBytes(present))) {
                throw GarageException.invalid(
                        present + " is another key than " + masterKey + ". Move it away, or leave out --master-key");
            }
            var plain = new BufferedInputStream(unzipped(in, archive), 64 << 10);
            var tar = new TarArchiveInputStream(plain, ISO_8859_1.name());
            var manifest = manifest(tar, archive);
            var target = new Folder(Folder.createPrivate(directory));
            try (var _ = claim(target)) {
                try {
                    unpack(tar, plain, target, key);
                } catch (IOException | RuntimeException e) {
                    clear(target);
                    target.delete(DataDirectory.UNFINISHED);
                    throw e;
                }
                target.delete(DataDirectory.UNFINISHED);
                target.sync();
            }
            return manifest;
        } catch (IOException e) {
            throw GarageException.invalid("Nothing was restored: "
                    + (e instanceof FileSystemException
                            ? Failures.describe(e)
                            : archive + " is damaged or cut short (" + e.getMessage() + ")"));
        }
    }

    private static byte[] readKey(Path file) throws IOException {
        if (Files.size(file) != MasterKey.LENGTH) {
            throw GarageException.invalid(file + " is not a master key, which has " + MasterKey.LENGTH + " bytes");
        }
        return Files.readAllBytes(file);
    }

    private static InputStream unzipped(InputStream in, Path archive) {
        try {
            return new GZIPInputStream(in, 64 << 10);
        } catch (IOException e) {
            throw notABackup(archive);
        }
    }

    private static Manifest manifest(TarArchiveInputStream tar, Path archive) throws IOException {
        var first = tar.getNextEntry();
        if (first == null || !first.getName().equals(Manifest.ENTRY)) {
            throw notABackup(archive);
        }
        var json = JsonInput.object(tar.readNBytes(MAX_MANIFEST));
        if (json.path("format").asInt(0) > Manifest.FORMAT) {
            throw GarageException.invalid(archive + " was made by a newer Garage; restore it with that version");
        }
        return JsonInput.bind(json, Manifest.class);
    }

    /** Marks the directory, and holds it against another restore until the result is closed. */
    private static FileChannel claim(Folder target) throws IOException {
        Path mark = target.root().resolve(DataDirectory.UNFINISHED);
        if (!Files.exists(mark) && !contents(target).isEmpty()) {
            throw GarageException.invalid(
                    target.root() + " is not empty. Restore into an empty or missing directory, with --data-dir");
        }
        var channel = FileChannel.open(mark, CREATE, WRITE);
        if (channel.tryLock() == null) {
            channel.close();
            throw GarageException.invalid("Another restore is filling " + target.root());
        }
        target.sync();
        clear(target);
        Files.setPosixFilePermissions(target.root(), PosixFilePermissions.fromString("rwx------"));
        return channel;
    }

    private static void unpack(TarArchiveInputStream tar, InputStream plain, Folder target, byte @Nullable [] key)
            throws IOException {
        try (var unpacker = new Unpacker(target)) {
            var entry = tar.getNextEntry();
            for (; entry != null && !entry.getName().equals(Manifest.END); entry = tar.getNextEntry()) {
                unpacker.add(entry, tar);
            }
            if (entry == null || target.stat(DataDirectory.CONTROL).isEmpty()) {
                throw new EOFException("it ends too early");
            }
            plain.transferTo(OutputStream.nullOutputStream()); // The last checksum is at the very end.
            if (key != null) {
                target.write(MasterKey.FILE, key, 0600);
            }
            target.write(ServerPause.MARKER_FILE, new byte[0], 0600);
            unpacker.finish();
        }
    }

    private static void clear(Folder target) {
        contents(target).forEach(target::delete);
    }

    private static List<String> contents(Folder target) {
        return target.names().stream().filter(name -> !ALLOWED.contains(name)).toList();
    }

    private static GarageException notABackup(Path archive) {
        return GarageException.invalid(archive + " is not an archive made by `garage backup`");
    }
}
