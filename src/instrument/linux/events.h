#pragma once

namespace tracelode::instrument {

// Tells the recorder that every change from now on is reported.
void ReportTurnedOn();

}  // namespace tracelode::instrument
