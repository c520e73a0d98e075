package garage.server.tenant;

import garage.core.Secret;
import garage.core.agent.Agents;
import garage.core.model.Models;
import garage.core.session.Engine;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.usage.SharedResources;
import garage.server.metrics.Tally;
import garage.tasks.mirror.Mirror;
import garage.templates.Library;
import garage.templates.provision.Provisioner;
import java.util.List;
import java.util.Map;

/**
 * What all tenants share.
 *
 * @param libraries the layers of the catalog beneath a tenant's own
 * @param taskParams the operator's managed params
 */
public record Commons(
        DataDirectory data,
        Cipher cipher,
        Engine engine,
        Models models,
        Agents agents,
        boolean titles,
        SharedResources resources,
        Provisioner.Shared provisioning,
        List<Library> libraries,
        Mirror mirror,
        Map<String, Secret> taskParams,
        String filesDir,
        Tally tally) {}
