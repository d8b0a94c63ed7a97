import { randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { Handles, type WithFile } from '@retinue/bus';
import {
  getAvatar,
  RetinueError,
  setAgentAvatar,
  type AvatarRef,
  type Member,
  type SetAgentAvatar,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { AgentEditor } from '../agents/agent-editor.js';
import { AgentViews } from '../agents/agent-views.js';
import { AvatarRow } from './avatar.entity.js';
import { imageTypeOf } from './image-types.js';

/** Images never change and are kept, since copies and earlier revisions point at them. */
@Controller()
export class AvatarsController {
  constructor(
    private readonly store: Store,
    private readonly editor: AgentEditor,
    private readonly views: AgentViews,
  ) {}

  @Handles(setAgentAvatar)
  async upload({ workspace_id, agent_id, content }: WithFile<SetAgentAvatar, 'content'>, actor: Member) {
    await this.views.findForChange(agent_id, actor);
    const image = await content.bytes();
    const mediaType = imageTypeOf(image);
    if (!mediaType) throw RetinueError.invalid('content', 'must be a PNG, JPEG, GIF or WebP image');

    const id = randomUUID();
    await this.editor.edit(agent_id, actor, async (_, transaction) => {
      await transaction.manager.insert(AvatarRow, { id, workspace_id, media_type: mediaType, content: image });
      const avatar_url = getAvatar.path.replace('{workspace_id}', workspace_id).replace('{avatar_id}', id);
      return { columns: { avatar_url }, changed: ['avatar_url'] };
    });
    return this.views.get(agent_id, actor);
  }

  @Handles(getAvatar)
  async download({ workspace_id, avatar_id }: AvatarRef) {
    const avatar = await this.store.manager.findOneBy(AvatarRow, { id: avatar_id, workspace_id });
    if (!avatar) throw new RetinueError('file_not_found', 'This workspace has no such avatar.');
    return { media_type: avatar.media_type, content: avatar.content };
  }
}
