import { Module } from '@nestjs/common';
import { Downlinks } from './downlinks.js';
import { InventoryController } from './inventory.controller.js';
import { Presence } from './presence.js';
import { ProfilesController } from './profiles.controller.js';
import { Questions } from './questions.js';
import { Rivals } from './rivals.js';
import { RuntimeRemovals } from './runtime-removals.js';
import { RuntimeViews } from './runtime-views.js';
import { RuntimesController } from './runtimes.controller.js';
import { Uplinks } from './uplinks.js';

const providers = [Downlinks, Presence, Questions, Rivals, RuntimeRemovals, RuntimeViews, Uplinks];

/** The fleet is the machines, their runtimes and profiles, and the link to their daemons. It knows of no task. */
@Module({ controllers: [InventoryController, ProfilesController, RuntimesController], providers, exports: providers })
export class FleetModule {}
