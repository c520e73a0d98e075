/** Named agents, their memory and cards, and the rooms and tasks in which they talk. */
package garage.tasks.crew;
