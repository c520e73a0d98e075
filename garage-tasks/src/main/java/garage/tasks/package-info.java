/** The module for tasks and what is built on them. It holds no code yet. */
package garage.tasks;
