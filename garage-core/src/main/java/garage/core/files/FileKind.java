package garage.core.files;

public enum FileKind {
    FILE,
    FOLDER,
    LINK,
    /** A pipe, a socket or a device. */
    SPECIAL;

    /** From the type bits of a mode, which a directory entry's type repeats. */
    static FileKind of(int type) {
        return switch (type) {
            case 8 -> FILE;
            case 4 -> FOLDER;
            case 10 -> LINK;
            default -> SPECIAL;
        };
    }
}
