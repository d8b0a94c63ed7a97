import { RetinueError } from '@retinue/contracts';

export const chatNotFound = () => new RetinueError('chat_not_found', 'There is no such chat, or it is not yours.');

export const chatArchived = () => new RetinueError('chat_archived', 'This chat is archived, and can only be read.');
