/**
 * Decides whether a patch passes the tests that its repository had. {@link
 * garage.tasks.delegation.verify.PatchVerifier} runs them on up to three trees (the baseline, the patched tree, and the
 * patched tree with the original tests), and {@code VerdictRules} turns the results into a verdict with evidence.
 */
package garage.tasks.delegation.verify;
