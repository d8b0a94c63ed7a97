import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { BuilderController } from './builder/builder.controller.js';
import { DraftsController } from './builder/drafts.controller.js';
import { Drafts } from './builder/drafts.js';
import { ChatAnswers } from './chats/chat-answers.js';
import { ChatsController } from './chats/chats.controller.js';
import { Chats } from './chats/chats.js';
import { MessagesController } from './chats/messages.controller.js';
import { PromptsController } from './comments/prompts.controller.js';
import { CommentViews } from './comments/comment-views.js';
import { CommentsController } from './comments/comments.controller.js';
import { Poster } from './comments/poster.js';
import { WriteBack } from './comments/write-back.js';
import { Directory } from './directory.js';
import { IssueEditor } from './issues/issue-editor.js';
import { IssueRunsController } from './issues/issue-runs.controller.js';
import { IssueViews } from './issues/issue-views.js';
import { IssuesController } from './issues/issues.controller.js';
import { Triggers } from './issues/triggers.js';
import { Feed } from './live/feed.js';
import { migrations } from './migrations/index.js';
import { ReactionsController } from './reactions.controller.js';
import { RepositoryLinkRow } from './repositories/repository-link.entity.js';
import { RepositoryLinksController } from './repositories/repository-links.controller.js';
import { ActivityController } from './squads/activity.controller.js';
import { SquadsController } from './squads/squads.controller.js';
import { Removals } from './turns/removals.js';
import { TurnsController } from './turns/turns.controller.js';
import { Turns } from './turns/turns.js';

@Module({
  controllers: [
    IssuesController,
    IssueRunsController,
    CommentsController,
    PromptsController,
    ChatsController,
    MessagesController,
    DraftsController,
    BuilderController,
    SquadsController,
    ActivityController,
    RepositoryLinksController,
    TurnsController,
    ReactionsController,
  ],
  providers: [
    ChatAnswers,
    Chats,
    CommentViews,
    Directory,
    Drafts,
    Feed,
    IssueEditor,
    IssueViews,
    Poster,
    Removals,
    Triggers,
    Turns,
    WriteBack,
  ],
})
class CollabModule {}

export const collab = defineService({
  name: 'collab',
  module: CollabModule,
  entities: [RepositoryLinkRow],
  migrations,
});
