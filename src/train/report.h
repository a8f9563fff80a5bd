/* The page of one run or several. */
#ifndef TRAIN_REPORT_H
#define TRAIN_REPORT_H

#define REPORT_NAME "report.html"

#endif
