import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import {
  authenticatePerson,
  RetinueError,
  workspaceNotFound,
  type Member,
  type Person,
  type QueryInput,
} from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { hashToken } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { isUUID } from 'class-validator';
import { holdersOf, type Presented } from './authentication.queries.js';

@Controller()
export class AuthenticationController {
  private readonly holders = new Batcher((presented: Presented[]) => holdersOf(this.store, presented));

  constructor(private readonly store: Store) {}

  @Answers(authenticatePerson)
  async authenticate({ token, workspace }: QueryInput<typeof authenticatePerson>): Promise<Person | Member> {
    const holder = await this.holders.add({
      hash: hashToken(token),
      workspace_id: isUUID(workspace, 'loose') ? workspace! : null,
      workspace_name: workspace && /^[\w-]+$/.test(workspace) ? workspace.toLowerCase() : null,
    });
    if (!holder) throw new RetinueError('unauthenticated', 'This token is unknown, expired or revoked.');
    const { token_id, user_id, workspace_id, role } = holder;
    if (workspace === undefined) return { kind: 'person', user_id, token_id };
    if (!workspace_id) throw workspaceNotFound();
    return { kind: 'member', user_id, workspace_id, role, token_id };
  }
}
