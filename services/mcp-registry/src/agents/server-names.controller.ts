import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import { serverNamesOf, type QueryInput } from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { Any } from 'typeorm';
import { AssignmentRow } from '../library/assignment.entity.js';
import { OWN_SERVERS, OwnServersRow } from './own-servers.entity.js';

interface Names {
  own: string[];
  assigned: { name: string; enabled: boolean }[];
}

/** Names are all that an export gets: a server's URL and arguments can hold a credential as well as its headers can. */
@Controller()
export class ServerNamesController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
  ) {}

  @Answers(serverNamesOf)
  async names({ agent_ids }: QueryInput<typeof serverNamesOf>) {
    const [own, assignments] = await Promise.all([
      this.store.manager.findBy(OwnServersRow, { agent_id: Any(agent_ids) }),
      this.store.manager.find(AssignmentRow, {
        select: { agent_id: true, server_id: true, enabled: true, server: { id: true, name: true } },
        where: { agent_id: Any(agent_ids) },
        relations: { server: true },
      }),
    ]);
    const names: Record<string, Names> = {};
    const namesOf = (agentId: string): Names => (names[agentId] ??= { own: [], assigned: [] });
    for (const { agent_id, sealed_servers } of own)
      namesOf(agent_id).own = Object.keys(OWN_SERVERS.open(this.keyring, agent_id, sealed_servers));
    for (const { agent_id, server, enabled } of assignments)
      namesOf(agent_id).assigned.push({ name: server!.name, enabled });
    return names;
  }
}
