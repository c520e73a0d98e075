package garage.server;

/** The jar's entry point. It is compiled for Java 8, so that an old Java can say what is wrong. */
public final class Main {
    private static final int NEEDED = 25;

    private Main() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        String version = System.getProperty("java.specification.version");
        if (Double.parseDouble(version) < NEEDED) {
            System.err.println("Garage needs Java " + NEEDED + " or later, but this is Java " + version + ".");
            System.exit(1);
        }
        Class.forName("garage.server.cli.GarageCommand")
                .getMethod("main", String[].class)
                .invoke(null, (Object) arguments);
    }
}
