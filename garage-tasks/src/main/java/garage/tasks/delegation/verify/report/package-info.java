/** Parses test counts and names from test runners' console output and from JUnit XML reports. */
package garage.tasks.delegation.verify.report;
