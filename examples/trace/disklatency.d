#!/usr/bin/env -S sonde trace -s
/* For each disk, how long its reads and writes take, in microseconds. */

#pragma D option quiet

io:::start
{
    start[args[0]->b_addr] = timestamp;
}

io:::done
/this->start = start[args[0]->b_addr]/
{
    this->way = args[0]->b_flags & B_READ ? "read" : args[0]->b_flags & B_WRITE ? "write" : "other";
    @[args[1]->dev_statname, this->way] = quantize((timestamp - this->start) / 1000);
    start[args[0]->b_addr] = 0;
}

END
{
    printf("Microseconds from issue to completion\n");
    printa("\n%s, %s%@d", @);
}
