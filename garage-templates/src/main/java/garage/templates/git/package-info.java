/**
 * Clones repositories whose servers and content are not trusted. JGit speaks the protocol and reads the objects; every
 * file of a clone is written here, so that each is counted and none lands outside it. Also keeps the
 * history of a workspace's files, in git's formats.
 */
package garage.templates.git;
