/** A project's seat: one agent that hands the queue out to workers, within the person's policy. */
package garage.tasks.seat;
