import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AcceptanceController } from './acceptance/acceptance.controller.js';
import { WaitingTexts } from './acceptance/waiting-texts.js';
import { BuilderController } from './builder/builder.controller.js';
import { DraftsController } from './builder/drafts.controller.js';
import { Drafts } from './builder/drafts.js';
import { ChatAnswers } from './chats/chat-answers.js';
import { ChatMessageRow, ChatRow } from './chats/chat.entity.js';
import { ChatsController } from './chats/chats.controller.js';
import { Chats } from './chats/chats.js';
import { MessagesController } from './chats/messages.controller.js';
import { CommentViews } from './comments/comment-views.js';
import { CommentRevisionRow, CommentRow } from './comments/comment.entity.js';
import { CommentsController } from './comments/comments.controller.js';
import { Directory } from './directory.js';
import { DraftRevisionRow, DraftRow } from './drafts/draft.entity.js';
import { IssueRunsController } from './issue-runs/issue-runs.controller.js';
import { PromptsController } from './issue-runs/prompts.controller.js';
import { WriteBack } from './issue-runs/write-back.js';
import { IssueCommentsController } from './issues/issue-comments.controller.js';
import { IssueEditor } from './issues/issue-editor.js';
import { IssueRevisionsController } from './issues/issue-revisions.controller.js';
import { IssueViews } from './issues/issue-views.js';
import { IssueNumberRow, IssueRevisionRow, IssueRow } from './issues/issue.entity.js';
import { IssuesController } from './issues/issues.controller.js';
import { MentionableNames } from './issues/mentionable.js';
import { Poster } from './issues/poster.js';
import { migrations } from './migrations/index.js';
import { OriginsController } from './origins.controller.js';
import { RepositoryLinkRow } from './repositories/repository-link.entity.js';
import { RepositoryLinksController } from './repositories/repository-links.controller.js';
import { ActivityController } from './squad-work/activity.controller.js';
import { SquadActivityRow } from './squad-work/activity.entity.js';
import { SquadArchiveController } from './squad-work/squad-archive.controller.js';
import { SquadMembersController } from './squads/squad-members.controller.js';
import { SquadMemberRow, SquadRevisionRow, SquadRow } from './squads/squad.entity.js';
import { SquadsController } from './squads/squads.controller.js';
import { Squads } from './squads/squads.js';
import { TaskEndingsController } from './task-endings.controller.js';
import { Planner } from './triggers/planner.js';
import { TriggerRow } from './triggers/trigger.entity.js';
import { RemovalRow } from './turns/removal.entity.js';
import { TurnRow } from './turns/turn.entity.js';
import { RunReads } from './vouching/run-reads.js';
import { SupersededIssueFieldRow, SupersededSquadFieldRow } from './vouching/superseded.entity.js';
import { WorkspaceDeletionController } from './workspace-deletion.controller.js';

@Module({
  controllers: [
    AcceptanceController,
    BuilderController,
    DraftsController,
    ChatsController,
    MessagesController,
    CommentsController,
    IssueRunsController,
    PromptsController,
    IssueCommentsController,
    IssuesController,
    IssueRevisionsController,
    OriginsController,
    RepositoryLinksController,
    ActivityController,
    SquadArchiveController,
    SquadMembersController,
    SquadsController,
    TaskEndingsController,
    WorkspaceDeletionController,
  ],
  providers: [
    Drafts,
    ChatAnswers,
    Chats,
    CommentViews,
    Directory,
    WriteBack,
    IssueEditor,
    IssueViews,
    MentionableNames,
    Poster,
    Squads,
    Planner,
    RunReads,
    WaitingTexts,
  ],
})
class CollabModule {}

export const collab = defineService({
  name: 'collab',
  module: CollabModule,
  entities: [
    ChatRow,
    ChatMessageRow,
    CommentRow,
    CommentRevisionRow,
    DraftRow,
    DraftRevisionRow,
    IssueRow,
    IssueRevisionRow,
    IssueNumberRow,
    RepositoryLinkRow,
    SquadActivityRow,
    SquadRow,
    SquadRevisionRow,
    SquadMemberRow,
    TriggerRow,
    RemovalRow,
    TurnRow,
    SupersededIssueFieldRow,
    SupersededSquadFieldRow,
  ],
  migrations,
});
