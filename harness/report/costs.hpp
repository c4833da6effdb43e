#pragma once
#include "harness/report/report.hpp"
