package garage.core.resource;

/**
 * The default budget for a resource that namespaces share: each may use three quarters of what the others leave. One
 * busy namespace thus gets most of the machine, and can never take all that remains.
 */
public final class FairShare {
    private FairShare() {}

    /**
     * @param unusedByOthers the namespace's own usage plus the free capacity, in bytes
     * @param isMultiTenant false if the server has only the default namespace, which then has the whole capacity
     */
    public static long getLimit(long unusedByOthers, boolean isMultiTenant) {
        return isMultiTenant ? unusedByOthers / 4 * 3 : unusedByOthers;
    }
}
