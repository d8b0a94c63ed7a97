import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { migrations } from './migrations/index.js';
import { RepositoriesController } from './repositories/repositories.controller.js';
import { RepositoryRow } from './repositories/repository.entity.js';

@Module({ controllers: [RepositoriesController] })
class ReposModule {}

export const repos = defineService({ name: 'repos', module: ReposModule, entities: [RepositoryRow], migrations });
