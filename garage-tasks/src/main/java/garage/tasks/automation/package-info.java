/** Prompts that are sent to a named agent at set times, or when a signed webhook arrives. */
package garage.tasks.automation;
