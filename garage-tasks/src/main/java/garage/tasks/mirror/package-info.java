/** Keeps a copy of each session's uploads in an S3 bucket. */
package garage.tasks.mirror;
