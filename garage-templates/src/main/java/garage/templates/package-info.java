/** The module for templates, provisioning and all use of git. It holds no code yet. */
package garage.templates;
