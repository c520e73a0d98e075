package garage.core.tool;

import garage.core.files.Folder;
import garage.core.permission.Clearance;

/**
 * One call of a tool. Each tool is a record of its arguments, from which its schema is made. A
 * {@link garage.core.GarageException} from either method is the call's result, and the turn goes on.
 */
public interface Tool {
    static Tool needing(Clearance needs, Tool work) {
        return new Tool() {
            @Override
            public Clearance clearance(Folder workspace) {
                return needs;
            }

            @Override
            public ToolOutput run(Workbench bench) throws InterruptedException {
                return work.run(bench);
            }
        };
    }

    default Clearance clearance(Folder workspace) {
        return Clearance.FREE;
    }

    /** Whether it can be taken up again after a restart, since it only waits or all that it does is in the log. */
    default boolean canResume() {
        return false;
    }

    /** Whether it changes nothing and needs no clearance, so that it may run beside others like it. */
    default boolean onlyReads() {
        return false;
    }

    ToolOutput run(Workbench bench) throws InterruptedException;
}
