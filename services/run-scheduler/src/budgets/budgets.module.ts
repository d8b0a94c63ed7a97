import { Module } from '@nestjs/common';
import { BudgetsController } from './budgets.controller.js';

/** This module keeps the limits, the prices and each month's totals. Other modules call its rules and queries. */
@Module({ controllers: [BudgetsController] })
export class BudgetsModule {}
